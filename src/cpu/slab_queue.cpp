// Sizes slabs, and finds the rows that they read.
#include "cpu/slab_queue.hpp"

namespace wavelane {
namespace {

// A slab's coefficients are to be still in the second-level cache when its blocks are coded.
constexpr uint64_t kSlabBytes = 384 << 10;
// Less than this is not worth a turn at the lock.
constexpr uint64_t kLeastTaskSamples = 1 << 14;
// What setting up a tile's component costs, in samples.
constexpr uint64_t kComponentCost = 1 << 10;
constexpr uint64_t kSlabsPerThread = 4;
// Slabs of narrow tiles grow tall, until a band of the picture of their height takes this much.
constexpr uint64_t kMostBandBytes = 8 << 20;

}  // namespace

SlabQueue::SlabQueue(const EncodeJob& job, int threads)
    : job_(job),
      groups_(group_channels(job)),
      part_count_(job.image.tiles.size() * groups_.size()),
      thread_share_(threads == 1 ? UINT64_MAX : job.sample_count() / (kSlabsPerThread * threads)),
      most_height_(job.rows == nullptr ? INT64_MAX : job.rows->ring.rows_in(kMostBandBytes)) {}

uint64_t SlabQueue::tallest_task() const {
  uint64_t tallest = 1;
  uint32_t tile_row = 0;
  for (size_t index = 0; index < part_count_; ++index) {
    if (index % groups_.size() == 0) tile_row = first_row_of_tile(index / groups_.size());
    const TileGroup own = part(index);
    if (own.top().rect.empty()) continue;
    const SlabGrid grid(own.top(), slab_size(*own.group));
    for (int64_t row = 0; row < grid.cells().y1; ++row) {
      const Rows rows = rows_of(own, with_border(grid.slab(0, row)) & grid.whole());
      tallest = std::max<uint64_t>(tallest, rows.end - (row == 0 ? tile_row : rows.first));
    }
  }
  return tallest;
}

uint32_t SlabQueue::first_row() const {
  return std::min(open_.empty() ? UINT32_MAX : open_.begin()->first.first,
                  next_part_ == part_count_ ? UINT32_MAX : next_tile_row_);
}

std::optional<SlabTask> SlabQueue::take(uint32_t rows) {
  if (empty()) return std::nullopt;
  if (!open_.empty() && open_.begin()->first.first == first_row()) return take_slab(rows);

  SlabTask task{.first_part = next_part_, .first_row = next_tile_row_};
  bool is_large = false;
  for (uint64_t cost = 0; cost < kLeastTaskSamples && next_part_ < part_count_; pass_part()) {
    const TileGroup next = part(next_part_);
    const Resolution& top = next.top();
    if (!top.rect.empty()) {
      is_large = SlabGrid(top, slab_size(*next.group)).cells().area() > 1;
      if (is_large || rows_of(next, top.rect).end > rows) break;
    }
    task.samples += top.rect.area() * next.group->count;
    cost += (top.rect.area() + kComponentCost) * next.group->count;
  }
  task.end_part = next_part_;
  if (task.end_part > task.first_part) return task;
  if (!is_large) return std::nullopt;

  const TileGroup large = part(next_part_);
  auto pyramid = std::make_shared<Pyramid>(large.top(), slab_size(*large.group), job_.budget);
  const uint32_t first = rows_of_next_slab(next_part_, *pyramid).first;
  open_.emplace(std::pair(first, next_part_), std::move(pyramid));
  pass_part();
  // The pyramid may start lower than its tile does, and so not be next.
  return open_.begin()->first.first == first_row() ? take_slab(rows) : take(rows);
}

std::optional<SlabTask> SlabQueue::take_slab(uint32_t rows) {
  const auto [first, index] = open_.begin()->first;
  if (rows_of_next_slab(index, *open_.begin()->second).end > rows) return std::nullopt;
  auto entry = open_.extract(open_.begin());
  Pyramid& pyramid = *entry.mapped();
  SlabTask task{index, index + 1, entry.mapped(), *pyramid.next_top(), first};
  task.samples = pyramid.slab(task.place).area() * part(index).group->count;
  pyramid.pass_top();
  if (pyramid.next_top()) {
    entry.key().first = rows_of_next_slab(index, pyramid).first;
    open_.insert(std::move(entry));
  }
  return task;
}

void SlabQueue::pass_part() {
  if (++next_part_ % groups_.size() == 0 && next_part_ < part_count_)
    next_tile_row_ = first_row_of_tile(next_part_ / groups_.size());
}

SlabSize SlabQueue::slab_size(const ChannelGroup& group) const {
  const uint64_t samples = std::min(kSlabBytes / group.sample_size, thread_share_);
  return {int64_t(std::max(samples, kLeastTaskSamples) / group.count), most_height_};
}

Rows SlabQueue::rows_of(const TileGroup& part, const Rect& rect) const {
  if (job_.rows == nullptr) return {};
  const Rect whole = job_.samples_of(part.group->first);
  const auto row = [&](int64_t y) {
    return picture_row(y - whole.y0, uint32_t(whole.height()), job_.rows->ring.total());
  };
  return {row(rect.y0), rect.empty() ? 0 : row(rect.y1 - 1) + 1};
}

Rows SlabQueue::rows_of_next_slab(size_t index, const Pyramid& pyramid) const {
  const TileGroup own = part(index);
  return rows_of(own, with_border(pyramid.slab(*pyramid.next_top())) & own.top().rect);
}

// Parts with no columns count too, so that this never falls from one tile to the next.
uint32_t SlabQueue::first_row_of_tile(size_t tile) const {
  uint32_t first = UINT32_MAX;
  for (const ChannelGroup& group : groups_) {
    const TileGroup own{&job_.image.tiles[tile], &group};
    first = std::min(first, rows_of(own, own.top().rect).first);
  }
  return first;
}

}  // namespace wavelane
