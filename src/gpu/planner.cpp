// Deals jobs out to the threads that plan them, and windows to flights.
#include "gpu/planner.hpp"

#include "base/thread_pool.hpp"
#include "gpu/runner.hpp"

namespace wavelane::gpu {

// A sample takes four bytes as a coefficient, five and a third in the wavelet's levels, and about
// one in the codestream; and on its way to the host, one or two more.
uint64_t estimate(const DecodeBatch& batch, size_t index) {
  constexpr uint64_t kOverhead = 4096;
  return saturating_add(saturating_mul(batch.samples(index), batch.on_device ? 10 : 12), kOverhead);
}

Task* Part::open(size_t index, const Device& device) noexcept {
  try {
    return &tasks_.emplace_back(batch_, index, device, window->recording().extents[kOutput]);
  } catch (...) {
    batch_.close(index, std::current_exception());
    return nullptr;
  }
}

void Part::seal(const Device& device, uint64_t bytes_in_flight) const {
  const uint64_t size = window->recording().size();
  const double share = size < bytes_in_flight ? double(size) / double(bytes_in_flight) : 1;
  window->seal(std::max(uint32_t(share * device.group_capacity()), 1U));
}

void Part::close(const std::exception_ptr& error) noexcept {
  window.reset();
  for (; !tasks_.empty(); tasks_.pop_front()) {
    Task& task = tasks_.front();
    task.take_tile();
    batch_.close(task.index, task.error ? task.error : error);
  }
}

Planner::Planner(DecodeBatch& batch, Device& device, Room room)
    : batch_(batch), device_(device), room_(room) {}

bool Planner::has_small_job() const {
  return next_ < batch_.size() && batch_.size() > 1 && estimate(batch_, next_) <= room_.flight;
}

std::optional<size_t> Planner::take_lone_job() {
  if (done() || !ready_.empty() || has_small_job()) return std::nullopt;
  return next_++;
}

uint64_t Planner::ready_size() const {
  uint64_t size = 0;
  for (const Part& part : ready_) size = saturating_add(size, part.window->recording().size());
  return size;
}

void Planner::plan_flight() {
  while (has_small_job() && ready_size() <= room_.flight - room_.flight / 8) plan_round();
}

std::list<Part> Planner::take_flight() noexcept {
  std::list<Part> parts;
  for (uint64_t size = 0; !ready_.empty(); parts.splice(parts.end(), ready_, ready_.begin())) {
    size = saturating_add(size, ready_.front().window->recording().size());
    if (parts.size() == kMostLaunches || (size > room_.flight && !parts.empty())) break;
  }
  return parts;
}

void Planner::abandon(const std::exception_ptr& error) noexcept {
  for (; !ready_.empty(); ready_.pop_front()) ready_.front().close(error);
}

// A round is one flight's worth of small jobs, or a large job for each thread.
void Planner::plan_round() {
  // Windows may be only half full, and a flight of two rounds should still be one grid.
  constexpr uint64_t kMostPlanners = kMostLaunches / 2;
  const uint64_t size = std::min(room_.flight, room_.in_flight);
  const auto count = std::min<uint64_t>({uint64_t(batch_.threads), kMostPlanners,
                                         batch_.size() - next_, 1 + size / room_.least_window});
  std::vector<Part*> parts(count);
  for (Part*& part : parts) part = &ready_.emplace_back(batch_);
  dealt_ = 0;
  parallel_for(int(count), count, [&](size_t i) { plan(*parts[i], size / count); });
  ready_.remove_if([](const Part& part) { return part.empty(); });
}

void Planner::plan(Part& part, uint64_t size) {
  const HostStage stage("prepare", device_, batch_.profile);
  try {
    const Recording& recording = part.window->recording();
    while (const auto index = deal(recording.size(), size)) {
      if (Task* task = part.open(*index, device_)) part.window->add(*task);
    }
    part.seal(device_, room_.in_flight);
  } catch (...) {
    part.close(std::current_exception());
  }
}

// For a window that has `taken` bytes of the `size` that it should have.
std::optional<size_t> Planner::deal(uint64_t taken, uint64_t size) {
  const std::lock_guard lock(mutex_);
  if (!has_small_job()) return std::nullopt;
  const uint64_t bytes = estimate(batch_, next_);
  if (taken > 0 && saturating_add(taken, bytes) > size) return std::nullopt;
  if (dealt_ > 0 && dealt_ + bytes > room_.in_flight) return std::nullopt;
  dealt_ += bytes;
  return next_++;
}

}  // namespace wavelane::gpu
