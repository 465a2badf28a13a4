// There are no barriers. Each thread takes a slab of a lower resolution if one is ready, since that
// frees memory, and otherwise the next slab of pixels. It passes its low band on before it codes
// its blocks, so nobody waits for block coding.
#include "cpu/analysis.hpp"

#include <condition_variable>
#include <mutex>

#include "base/thread_pool.hpp"
#include "cpu/slab_coder.hpp"

namespace wavelane {
namespace {

// A slab's coefficients are to be still in the second-level cache when its blocks are coded.
constexpr uint64_t kSlabBytes = 384 << 10;
// Less than this is not worth a turn at the lock.
constexpr uint64_t kLeastTaskSamples = 1 << 14;
// What setting up a tile's component costs, in samples.
constexpr uint64_t kComponentCost = 1 << 10;
constexpr uint64_t kSlabsPerThread = 4;

class Scheduler {
 public:
  using MakeEncoder = std::function<std::unique_ptr<BlockEncoder>()>;

  Scheduler(const EncodeJob& job, Isa isa, int threads, BlockUse use, const MakeEncoder& make)
      : job_(job),
        isa_(isa),
        use_(use),
        make_encoder_(make),
        groups_(group_channels(job)),
        part_count_(job.image.tiles.size() * groups_.size()),
        thread_share_(threads == 1 ? UINT64_MAX
                                   : sample_count(job.in) / (kSlabsPerThread * threads)) {}

  void work() {
    std::optional<SlabCoder> coder;
    std::unique_lock lock(mutex_);
    try {
      while (const std::optional<Task> task = take(lock)) {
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

  bool in_range() const { return in_range_; }

 private:
  /// A slab of one part, or, with no pyramid, all of several small ones.
  struct Task {
    size_t first_part;
    size_t end_part;
    std::shared_ptr<Pyramid> pyramid;
    Pyramid::Place place;
  };

  TileGroup part(size_t index) const {
    return {&job_.image.tiles[index / groups_.size()], &groups_[index % groups_.size()]};
  }

  int64_t slab_area(const ChannelGroup& group) const {
    const uint64_t samples = std::min(kSlabBytes / group.sample_size, thread_share_);
    return int64_t(std::max(samples, kLeastTaskSamples) / group.count);
  }

  std::optional<Task> take(std::unique_lock<std::mutex>& lock) {
    while (!failed_) {
      std::optional<Task> task = next();
      if (task) ++transforming_;
      if (task || transforming_ == 0) return task;
      changed_.wait(lock);
    }
    return std::nullopt;
  }

  std::optional<Task> next() {
    if (!ready_.empty()) {
      Task task = std::move(ready_.back());
      ready_.pop_back();
      return task;
    }
    if (open_) {
      if (const auto place = open_->next_top())
        return Task{next_part_ - 1, next_part_, open_, *place};
      open_.reset();
    }
    if (next_part_ == part_count_) return std::nullopt;

    const size_t first = next_part_;
    for (uint64_t cost = 0; cost < kLeastTaskSamples && next_part_ < part_count_; ++next_part_) {
      const TileGroup small = part(next_part_);
      const Resolution& top = small.top();
      if (!top.rect.empty() && SlabGrid(top, slab_area(*small.group)).cells().area() > 1) break;
      cost += (top.rect.area() + kComponentCost) * small.group->count;
    }
    if (next_part_ > first) return Task{first, next_part_};
    const TileGroup large = part(next_part_++);
    open_ = std::make_shared<Pyramid>(large.top(), slab_area(*large.group), job_.budget);
    return next();
  }

  void run(const Task& task, SlabCoder& coder, std::unique_lock<std::mutex>& lock) {
    lock.unlock();
    bool in_range = true;
    job_.profile.time("wavelet and colour", [&] {
      for (size_t i = task.first_part; i < task.end_part && in_range; ++i) {
        in_range = task.pyramid ? coder.transform(part(i), *task.pyramid, task.place)
                                : coder.transform(part(i));
      }
    });

    lock.lock();
    --transforming_;
    in_range_ &= in_range;
    failed_ |= !in_range;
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
    lock.lock();
  }

  const EncodeJob& job_;
  Isa isa_;
  BlockUse use_;
  const MakeEncoder& make_encoder_;
  std::vector<ChannelGroup> groups_;
  size_t part_count_;      ///< Each group of each tile is a part.
  uint64_t thread_share_;  ///< The most samples in a slab that leave work for every thread.

  std::mutex mutex_;
  std::condition_variable changed_;
  size_t next_part_ = 0;
  std::shared_ptr<Pyramid> open_;  ///< That of the part before, while it has pixels left.
  std::vector<Task> ready_;
  std::vector<Pyramid::Place> places_;
  size_t transforming_ = 0;
  bool failed_ = false;
  bool in_range_ = true;
};

}  // namespace

void analyse(const EncodeJob& job, Isa isa, int threads, BlockUse use,
             const std::function<std::unique_ptr<BlockEncoder>()>& make_encoder) {
  Scheduler scheduler(job, isa, threads, use, make_encoder);
  run_on_threads(threads, [&] { scheduler.work(); });
  if (!scheduler.in_range()) report_bad_sample(job.image.spec.size, job.in);
}

}  // namespace wavelane
