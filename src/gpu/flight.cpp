// Deals jobs out to the threads that plan them, and sees each one closed.
#include "gpu/flight.hpp"

#include <mutex>
#include <optional>

#include "base/thread_pool.hpp"

namespace wavelane::gpu {

/// Hands out jobs in order while there is room. A job counts at its estimate until it is planned.
class Flight::Dealer {
 public:
  Dealer(const DecodeBatch& batch, size_t first, uint64_t room)
      : batch_(batch), next_(first), room_(room) {}

  /// The caller's last job was thought to take `estimated` bytes, and took `actual`.
  std::optional<size_t> deal(uint64_t estimated, uint64_t actual) {
    const std::lock_guard lock(mutex_);
    used_ = saturating_add(used_ - estimated, actual);
    if (next_ == batch_.size()) return std::nullopt;
    const uint64_t total = saturating_add(used_, estimate(batch_, next_));
    if (dealt_ && total > room_) return std::nullopt;
    dealt_ = true;
    used_ = total;
    return next_++;
  }

  size_t next() const { return next_; }

 private:
  const DecodeBatch& batch_;
  std::mutex mutex_;
  size_t next_;
  uint64_t room_;
  uint64_t used_ = 0;
  bool dealt_ = false;
};

// A sample takes four bytes as a coefficient, five and a third in the wavelet's levels, and about
// one in the codestream; and on its way to the host, one or two on each side.
uint64_t Flight::estimate(const DecodeBatch& batch, size_t index) {
  constexpr uint64_t kOverhead = 4096;
  return saturating_add(saturating_mul(batch.samples(index), batch.on_device ? 10 : 12), kOverhead);
}

size_t Flight::start_many(DecodeBatch& batch, size_t first, Room room) {
  batch_ = &batch;
  Dealer dealer(batch, first, room.bytes);
  try {
    const auto planners =
        std::min<uint64_t>({uint64_t(batch.threads), kMostLaunches, batch.size() - first,
                            1 + std::min(room.bytes, room.bytes_in_flight) / room.least_window});
    parts_.resize(planners);
    parallel_for(int(planners), planners, [&](size_t i) { plan(parts_[i], dealer, room); });
    std::erase_if(parts_, [](const Part& part) { return part.tasks.empty(); });
    submit();
  } catch (...) {
    close(std::current_exception());
    if (dealer.next() == first) batch.close(first, std::current_exception());
  }
  return std::max(dealer.next(), first + 1);
}

void Flight::plan(Part& part, Dealer& dealer, Room room) {
  const HostStage stage("packets", runner_.device(), batch_->profile);
  part.window = std::make_unique<Window>(batch_->budget);
  const Recording& recording = part.window->recording();
  for (auto index = dealer.deal(0, 0); index;) {
    const uint64_t before = recording.size();
    if (Task* task = open(part, *index)) part.window->add(*task);
    index = dealer.deal(estimate(*batch_, *index), recording.size() - before);
  }
  seal(*part.window, room.bytes_in_flight);
}

void Flight::start_one(DecodeBatch& batch, size_t index, Room room) {
  batch_ = &batch;
  Task* task = nullptr;
  try {
    Part& part = parts_.emplace_back(Part{{}, std::make_unique<Window>(batch.budget)});
    task = open(part, index);
  } catch (...) {
    batch.close(index, std::current_exception());
  }
  if (task == nullptr) return close(nullptr);
  try {
    std::unique_ptr<Window>& window = parts_[0].window;
    // The picture stays on the device from one window to the next.
    const Extent picture = window->recording().extents[kOutput];
    while (true) {
      bool last = false;
      {
        const HostStage stage("packets", runner_.device(), batch.profile);
        last = window->add(*task, room.bytes);
        seal(*window, 0);
      }
      if (task->error) return close(nullptr);
      submit();
      if (last) return;
      collect();
      window = std::make_unique<Window>(batch.budget);
      window->recording().extents[kOutput] = picture;
    }
  } catch (...) {
    close(std::current_exception());
  }
}

Task* Flight::open(Part& part, size_t index) {
  try {
    return &part.tasks.emplace_back(*batch_, index, runner_.device(),
                                    part.window->recording().extents[kOutput]);
  } catch (...) {
    batch_->close(index, std::current_exception());
    return nullptr;
  }
}

void Flight::seal(Window& window, uint64_t bytes_in_flight) const {
  const auto size = double(window.recording().size());
  const double share = size < double(bytes_in_flight) ? size / double(bytes_in_flight) : 1;
  window.seal(std::max(uint32_t(share * runner_.device().group_capacity()), 1U));
}

void Flight::submit() {
  std::vector<const Recording*> recordings;
  recordings.reserve(parts_.size());
  for (const Part& part : parts_) recordings.push_back(&part.window->recording());
  if (batch_->on_device) runner_.queue().follow(batch_->stream);
  runner_.submit(recordings, batch_->threads, batch_->budget, batch_->profile);
}

void Flight::collect() {
  runner_.wait();
  parallel_for(batch_->threads, parts_.size(), [&](size_t i) {
    const HostStage stage("finish", runner_.device(), batch_->profile);
    parts_[i].window->finish(runner_.fetched(i), std::max(batch_->threads / int(parts_.size()), 1));
    parts_[i].window.reset();
  });
}

void Flight::finish() noexcept {
  if (!is_active()) return;
  try {
    collect();
    parallel_for(batch_->threads, parts_.size(), [&](size_t i) { close(parts_[i], nullptr); });
    close(nullptr);
  } catch (...) {
    close(std::current_exception());
  }
}

// `error` is for the tasks that have none of their own.
void Flight::close(Part& part, const std::exception_ptr& error) noexcept {
  part.window.reset();
  for (; !part.tasks.empty(); part.tasks.pop_front()) {
    Task& task = part.tasks.front();
    task.take_tile();
    batch_->close(task.index, task.error ? task.error : error);
  }
}

void Flight::close(std::exception_ptr error) noexcept {
  try {
    runner_.wait();  // The device may have got some of the commands.
  } catch (...) {
    error = std::current_exception();
  }
  for (Part& part : parts_) close(part, error);
  parts_.clear();
  batch_ = nullptr;
}

}  // namespace wavelane::gpu
