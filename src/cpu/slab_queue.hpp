// The order in which the encoder reads its pixels.
//
// A picture in memory is taken tile by tile. One that comes in rows is taken from top to bottom,
// across all tiles and channels, so that only a band of it is held however tall its tiles are.
#pragma once

#include <map>

#include "cpu/slab_coder.hpp"

namespace wavelane {

/// A slab of one part, or, with no pyramid, all of several small ones.
struct SlabTask {
  size_t first_part = 0;
  size_t end_part = 0;
  std::shared_ptr<Pyramid> pyramid{};
  Pyramid::Place place{};
  std::optional<uint32_t> first_row{};  ///< Of the picture, if it reads pixels.
  uint64_t samples = 0;                 ///< Of the picture.
};

/// Each group of each tile is a part. Rows are all 0 for a picture in memory.
class SlabQueue {
 public:
  SlabQueue(const EncodeJob& job, int threads);

  TileGroup part(size_t index) const {
    return {&job_.image.tiles[index / groups_.size()], &groups_[index % groups_.size()]};
  }

  /// The most rows that must be held at once for the next task to run.
  uint64_t tallest_task() const;

  bool empty() const { return open_.empty() && next_part_ == part_count_; }
  /// No task to come reads a row above this.
  uint32_t first_row() const;
  /// The next task that reads pixels, unless it reads beyond the first `rows`.
  std::optional<SlabTask> take(uint32_t rows);

 private:
  SlabSize slab_size(const ChannelGroup& group) const;
  /// The rows of the picture that hold `rect` of a part's top resolution.
  Rows rows_of(const TileGroup& part, const Rect& rect) const;
  Rows rows_of_next_slab(size_t index, const Pyramid& pyramid) const;
  uint32_t first_row_of_tile(size_t tile) const;
  std::optional<SlabTask> take_slab(uint32_t rows);
  void pass_part();

  const EncodeJob& job_;
  std::vector<ChannelGroup> groups_;
  size_t part_count_;
  uint64_t thread_share_;  ///< The most samples in a slab that leave work for every thread.
  int64_t most_height_;

  size_t next_part_ = 0;
  uint32_t next_tile_row_ = 0;  ///< The first of the tile that has `next_part_`.
  /// The pyramids that have pixels left, by the first row of their next slab, and by part.
  std::map<std::pair<uint32_t, size_t>, std::shared_ptr<Pyramid>> open_;
};

}  // namespace wavelane
