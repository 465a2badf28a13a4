// There are no barriers. Each thread takes a slab of a lower resolution if one is ready, since that
// frees memory, and otherwise the next slab of pixels. It passes its low band on before it codes
// its blocks, so nobody waits for block coding. The caller's thread also reads rows ahead.
#include "cpu/analysis.hpp"

#include <condition_variable>
#include <mutex>
#include <set>

#include "base/thread_pool.hpp"
#include "cpu/slab_queue.hpp"

namespace wavelane {
namespace {

// Rows are read about this much at a time, and this much ahead for each further thread.
constexpr uint64_t kReadBytes = 512 << 10;

class SlabScheduler {
 public:
  using MakeEncoder = std::function<std::unique_ptr<BlockEncoder>()>;

  SlabScheduler(const EncodeJob& job, Isa isa, int threads, BlockUse use, const MakeEncoder& make)
      : job_(job), isa_(isa), use_(use), make_encoder_(make), queue_(job, threads) {
    if (job.rows == nullptr) return;
    RowRing& ring = job.rows->ring;
    const uint64_t tallest = queue_.tallest_task();
    read_step_ = ring.rows_in(kReadBytes);
    ring.reserve(tallest + (threads == 1 ? 0 : tallest + uint64_t{read_step_} * (threads - 1)));
    rows_read_ = 0;
  }

  void work() {
    std::optional<SlabCoder> coder;
    std::unique_lock lock(mutex_);
    try {
      while (const std::optional<SlabTask> task = take(lock)) {
        if (!coder) coder.emplace(job_, isa_, use_, make_encoder_());
        run(*task, *coder, lock);
      }
      if (failed_ || !coder) return;
      lock.unlock();
      coder->finish();
    } catch (...) {
      if (!lock.owns_lock()) lock.lock();
      failed_ = true;
      changed_.notify_all();
      throw;
    }
  }

  void check_range() const {
    if (in_range_) return;
    const ImageSize& size = job_.image.spec.size;
    if (job_.rows == nullptr) report_bad_sample(size, job_.in);
    report_bad_sample(size, job_.in, {first_held_row(), rows_read_}, job_.rows->ring.total());
  }

 private:
  std::optional<SlabTask> take(std::unique_lock<std::mutex>& lock) {
    const bool reads = job_.rows != nullptr && std::this_thread::get_id() == caller_;
    while (!failed_) {
      if (reads && read_rows(read_step_, lock)) continue;
      if (std::optional<SlabTask> task = next()) {
        ++transforming_;
        return task;
      }
      if (reads && read_rows(1, lock)) continue;
      if (transforming_ == 0 && queue_.empty()) break;
      changed_.wait(lock);
    }
    return std::nullopt;
  }

  std::optional<SlabTask> next() {
    if (ready_.empty()) {
      std::optional<SlabTask> task = queue_.take(rows_read_);
      if (task) rows_in_use_.insert(*task->first_row);
      return task;
    }
    SlabTask task = std::move(ready_.back());
    ready_.pop_back();
    return task;
  }

  uint32_t first_held_row() const {
    return std::min(queue_.first_row(), rows_in_use_.empty() ? UINT32_MAX : *rows_in_use_.begin());
  }

  // Returns whether there were `least` rows left to read, and room for them.
  bool read_rows(uint32_t least, std::unique_lock<std::mutex>& lock) {
    const RowRing& ring = job_.rows->ring;
    const uint64_t room = uint64_t{std::min(first_held_row(), rows_read_)} + ring.capacity();
    const uint64_t end =
        std::min({room, uint64_t{rows_read_} + read_step_, uint64_t{ring.total()}});
    if (end < uint64_t{rows_read_} + least) return false;
    const Rows rows = ring.unbroken({rows_read_, uint32_t(end)});
    lock.unlock();
    job_.profile.time("read rows", [&] { job_.rows->source.read(rows, ring.band(rows)); });
    lock.lock();
    rows_read_ = rows.end;
    changed_.notify_all();
    return true;
  }

  void run(const SlabTask& task, SlabCoder& coder, std::unique_lock<std::mutex>& lock) {
    lock.unlock();
    bool in_range = true;
    job_.profile.time("wavelet and colour", [&] {
      for (size_t i = task.first_part; i < task.end_part && in_range; ++i) {
        in_range = task.pyramid ? coder.transform(queue_.part(i), *task.pyramid, task.place)
                                : coder.transform(queue_.part(i));
      }
    });

    lock.lock();
    --transforming_;
    in_range_ &= in_range;
    failed_ |= !in_range;
    if (task.first_row && in_range) rows_in_use_.erase(rows_in_use_.find(*task.first_row));
    if (task.pyramid) {
      places_.clear();
      task.pyramid->finish(task.place, places_);
      for (const Pyramid::Place& place : places_) {
        ready_.push_back({task.first_part, task.end_part, task.pyramid, place});
      }
    }
    changed_.notify_all();
    if (failed_) return;

    lock.unlock();
    coder.code_blocks();
    job_.profile.progress.advance(task.samples);
    lock.lock();
  }

  const EncodeJob& job_;
  Isa isa_;
  BlockUse use_;
  const MakeEncoder& make_encoder_;
  std::thread::id caller_ = std::this_thread::get_id();
  uint32_t read_step_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  SlabQueue queue_;
  std::vector<SlabTask> ready_;
  std::vector<Pyramid::Place> places_;
  uint32_t rows_read_ = UINT32_MAX;
  std::multiset<uint32_t> rows_in_use_;  ///< The first of each task that is reading pixels.
  size_t transforming_ = 0;
  bool failed_ = false;
  bool in_range_ = true;
};

}  // namespace

void analyse(const EncodeJob& job, Isa isa, int threads, BlockUse use,
             const std::function<std::unique_ptr<BlockEncoder>()>& make_encoder) {
  job.profile.progress.begin(use == BlockUse::coding ? "encode" : "survey", job.sample_count());
  SlabScheduler scheduler(job, isa, threads, use, make_encoder);
  run_on_threads(
      threads, [&] { scheduler.work(); }, job.rows == nullptr ? Stay::brief : Stay::indefinite);
  scheduler.check_range();
  job.profile.progress.end();
}

}  // namespace wavelane
