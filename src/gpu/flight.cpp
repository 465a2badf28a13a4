// Runs windows, and sees each of their jobs closed.
#include "gpu/flight.hpp"

#include "base/thread_pool.hpp"

namespace wavelane::gpu {

void Flight::submit() {
  std::vector<const Recording*> recordings;
  recordings.reserve(parts_.size());
  for (const Part& part : parts_) recordings.push_back(&part.window->recording());
  if (batch_->on_device) runner_.queue().follow(batch_->stream);
  runner_.submit(recordings, batch_->threads, batch_->budget, batch_->profile);
}

// Waits, and calls `then(part)` for each once its window has handed over its results.
template <class Action>
void Flight::collect(const Action& then) {
  runner_.wait();
  const int threads_each = std::max(batch_->threads / int(parts_.size()), 1);
  parallel_for(batch_->threads, parts_.size(), [&](size_t i) {
    const HostStage stage("finish", runner_.device(), batch_->profile);
    Part& part = *std::next(parts_.begin(), ptrdiff_t(i));
    part.window->finish(runner_.fetched(i), threads_each);
    then(part);
  });
}

void Flight::start(DecodeBatch& batch, std::list<Part> parts) noexcept {
  if (parts.empty()) return;
  batch_ = &batch;
  parts_ = std::move(parts);
  try {
    submit();
  } catch (...) {
    close(std::current_exception());
  }
}

void Flight::start_alone(DecodeBatch& batch, size_t index, uint64_t window_size) {
  Part& part = parts_.emplace_back(batch);
  batch_ = &batch;
  Task* task = part.open(index, runner_.device());
  if (task == nullptr) return close(nullptr);
  // The picture stays on the device from one window to the next.
  const Extent picture = part.window->recording().extents[kOutput];
  try {
    while (true) {
      bool last = false;
      {
        const HostStage stage("prepare", runner_.device(), batch.profile);
        last = part.window->add(*task, window_size);
        part.seal(runner_.device(), 0);
      }
      if (task->error) return close(nullptr);
      submit();
      if (last) return;
      collect([](Part& /*done*/) {});
      part.window = std::make_unique<Window>(batch.budget);
      part.window->recording().extents[kOutput] = picture;
    }
  } catch (...) {
    close(std::current_exception());
  }
}

void Flight::finish() noexcept {
  if (!is_active()) return;
  try {
    collect([](Part& done) { done.close(nullptr); });
    parts_.clear();
    batch_ = nullptr;
  } catch (...) {
    close(std::current_exception());
  }
}

void Flight::close(std::exception_ptr error) noexcept {
  try {
    runner_.wait();  // The device may have got some of the commands.
  } catch (...) {
    error = std::current_exception();
  }
  for (; !parts_.empty(); parts_.pop_front()) parts_.front().close(error);
  batch_ = nullptr;
}

}  // namespace wavelane::gpu
