// There are no barriers. Each thread takes what is ready: a strip whose blocks are all decoded,
// else a batch of blocks; and one plans the next window whenever the ready work runs short.
#include "cpu/scheduler.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>

#include "base/thread_pool.hpp"
#include "cpu/window.hpp"

namespace wavelane {
namespace {

class Scheduler {
 public:
  Scheduler(const DecodeJob& job, std::span<const Plane> planes, Isa isa, int threads)
      : job_(job),
        planes_(planes),
        isa_(isa),
        threads_(size_t(threads)),
        planner_(job, isa, threads) {}

  void work() {
    Scratch scratch(job_.pool, job_.budget);
    std::unique_lock lock(mutex_);
    try {
      while (!failed_ && !(planned_all_ && windows_.empty())) {
        if (!step(lock, scratch)) changed_.wait(lock);
      }
    } catch (...) {
      if (!lock.owns_lock()) lock.lock();
      failed_ = true;
      changed_.notify_all();
      throw;
    }
  }

 private:
  struct Progress {
    size_t count;
    size_t taken = 0;
    size_t done = 0;

    size_t open() const { return count - taken; }
    bool finished() const { return done == count; }
  };

  struct Entry {
    std::unique_ptr<Window> window;
    Progress batches;
    Progress strips;
  };

  // Does one task, if one is ready.
  bool step(std::unique_lock<std::mutex>& lock, Scratch& scratch) {
    Entry* with_strip = nullptr;
    Entry* with_batch = nullptr;
    size_t ready = 0;
    bool decoded = true;
    for (Entry& entry : windows_) {
      decoded &= entry.batches.finished();
      const size_t strips = decoded ? entry.strips.open() : 0;
      if (with_strip == nullptr && strips > 0) with_strip = &entry;
      if (with_batch == nullptr && entry.batches.open() > 0) with_batch = &entry;
      ready += strips + entry.batches.open();
    }

    scratch.reset();
    if (ready < threads_ && may_plan()) {
      plan(lock);
    } else if (with_strip != nullptr) {
      run(lock, with_strip->strips, "wavelet and colour",
          [&](size_t index) { run_strip(with_strip->window->strips[index], scratch); });
    } else if (with_batch != nullptr) {
      run(lock, with_batch->batches, "blocks",
          [&](size_t index) { run_batch(with_batch->window->batches[index], scratch); });
    } else {
      return false;
    }
    return true;
  }

  // Working ahead is only for speed, so it stops well short of the memory limit.
  bool may_plan() const {
    constexpr uint64_t kHeadroom = uint64_t{64} << 20;
    return !planning_ && !planned_all_ &&
           (windows_.empty() ||
            (windows_.size() <= threads_ && job_.budget.remaining() > kHeadroom));
  }

  void plan(std::unique_lock<std::mutex>& lock) {
    planning_ = true;
    lock.unlock();
    std::unique_ptr<Window> window;
    job_.profile.time("packets", [&] { window = planner_.next(); });
    lock.lock();
    planning_ = false;
    planned_all_ = !window;
    if (window) {
      const Progress batches{window->batches.size()};
      const Progress strips{window->strips.size()};
      windows_.push_back({std::move(window), batches, strips});
    }
    changed_.notify_all();
  }

  template <class Task>
  void run(std::unique_lock<std::mutex>& lock, Progress& progress, std::string_view stage,
           Task task) {
    const size_t index = progress.taken++;
    lock.unlock();
    job_.profile.time(stage, [&] { task(index); });
    lock.lock();
    if (++progress.done < progress.count) return;
    while (!windows_.empty() && windows_.front().strips.finished()) windows_.pop_front();
    changed_.notify_all();
  }

  void run_batch(std::span<const BlockJob> batch, Scratch& scratch) const {
    decode_batch(batch, quickest_route(batch), isa_, scratch);
    for (const BlockJob& block : batch) {
      if (block.out->damaged) job_.tiles.report_damaged_block(*block.tile, *block.block);
    }
  }

  void run_strip(const StripTask& task, Scratch& scratch) const {
    kStripKernels[size_t(isa_)](
        {*task.tile->plan, *task.group, task.rect, task.tile->blocks, planes_, job_.plan.windows},
        scratch);
  }

  const DecodeJob& job_;
  std::span<const Plane> planes_;
  Isa isa_;
  size_t threads_;
  WindowPlanner planner_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Entry> windows_;
  bool planning_ = false;
  bool planned_all_ = false;
  bool failed_ = false;
};

}  // namespace

void decode_components(const DecodeJob& job, std::span<const Plane> planes, Isa isa, int threads) {
  Scheduler scheduler(job, planes, isa, threads);
  run_on_threads(threads, [&] { scheduler.work(); });
}

}  // namespace wavelane
