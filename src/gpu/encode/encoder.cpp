// Cuts a batch into flights. Each line has a thread that takes one flight after another, so that
// while some wait for the host, others keep the device busy.
#include "gpu/encode/encoder.hpp"

#include <atomic>

#include "base/thread_pool.hpp"
#include "plan/encode_input.hpp"

namespace wavelane::gpu {
namespace {

// Each has buffers of its own, which share the memory limit.
constexpr uint64_t kMostLines = 16;

// A sample takes four bytes as a coefficient, about six as symbols, and some as a pixel and in the
// file.
uint64_t encode_estimate(const EncodeTasks& tasks, size_t index) {
  constexpr uint64_t kOverhead = 64 << 10;
  return saturating_add(saturating_mul(tasks.samples(index), 14), kOverhead);
}

class OneTask final : public EncodeTasks {
 public:
  explicit OneTask(EncodeTask& task)
      : EncodeTasks(task.job().budget, task.job().profile), task_(task) {
    threads = task.job().threads;
  }

  size_t size() const override { return 1; }
  uint64_t samples(size_t /*index*/) const override { return sample_count(task_.job().in); }
  EncodeTask& open(size_t /*index*/, int /*task_threads*/) override { return task_; }
  void close(size_t /*index*/, FileBytes bytes, const std::exception_ptr& cause) noexcept override {
    file = std::move(bytes);
    error = cause;
  }

  FileBytes file;
  std::exception_ptr error;

 private:
  EncodeTask& task_;
};

}  // namespace

EncodeLine& GpuEncoder::first_line() {
  return lines_.empty() ? lines_.emplace_back(device_) : lines_.front();
}

void GpuEncoder::encode_batch(EncodeTasks& tasks) {
  uint64_t total = 0;
  uint64_t largest = 1;
  for (size_t i = 0; i < tasks.size(); ++i) {
    total = saturating_add(total, encode_estimate(tasks, i));
    largest = std::max(largest, encode_estimate(tasks, i));
  }
  // A part is left for the files, and for estimates that fall short.
  const uint64_t memory = std::min(tasks.budget.remaining(), device_->memory_size() / 2) / 4 * 3;
  const uint64_t room_for = std::clamp<uint64_t>(memory / largest, 1, kMostLines);
  for (size_t i = room_for; i < lines_.size(); ++i) lines_[i].runner.release();

  // Flights of one size, and as many for each line. A tiny one is not worth its launches.
  const uint64_t lines = std::min<uint64_t>(
      {room_for, uint64_t(tasks.threads), tasks.size(), 1 + total / (flight_size_ / 64 + 1)});
  if (lines == 0) return;
  const uint64_t most = std::max<uint64_t>(std::min(flight_size_ / 4, memory / lines), 1);
  const uint64_t size = total / (lines * (1 + total / lines / most));
  std::vector<size_t> bounds{0};
  for (uint64_t i = 0, filled = 0; i < tasks.size(); ++i) {
    filled = saturating_add(filled, encode_estimate(tasks, i));
    if (i + 1 < tasks.size() && filled < size &&
        saturating_add(filled, encode_estimate(tasks, i + 1)) <= most)
      continue;
    bounds.push_back(i + 1);
    filled = 0;
  }

  while (lines_.size() < lines) lines_.emplace_back(device_);
  std::atomic<size_t> next = 0;
  parallel_for(tasks.threads, lines, [&](size_t line) {
    for (size_t flight = next++; flight + 1 < bounds.size(); flight = next++)
      fly(tasks, bounds[flight], bounds[flight + 1], lines_[line], files_);
  });
}

void GpuEncoder::encode_file(EncodeTask& task, Sink& out) {
  OneTask one(task);
  one.profile.progress.begin("encode", 1);
  encode_batch(one);
  if (one.error) std::rethrow_exception(one.error);
  one.profile.progress.end();
  const Charge charge(one.budget, one.file.size);
  one.profile.time("write", [&] {
    out.begin(one.file.size);
    out.write({one.file.data.get(), one.file.size});
  });
}

}  // namespace wavelane::gpu
