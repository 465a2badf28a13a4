// Cuts the resolutions of a group of components in one tile into slabs, and tracks which are ready.
#pragma once

#include <optional>
#include <vector>

#include "cpu/slab.hpp"

namespace wavelane {

struct SlabSize {
  int64_t area;         ///< In samples, roughly. One block of each band may be more.
  int64_t most_height;  ///< A wish: blocks and the cost of borders come first.
};

/// The slabs of one resolution.
class SlabGrid {
 public:
  SlabGrid(const Resolution& resolution, SlabSize size);

  /// The columns and rows of the slabs that `rect` touches.
  Rect cells(const Rect& rect) const;
  Rect cells() const { return cells(whole_); }
  Rect slab(int64_t column, int64_t row) const;
  const Rect& whole() const { return whole_; }

 private:
  Rect whole_;
  Rect first_;  ///< The top left slab, before it is clipped.
};

/// A slab is ready when those above it, whose low bands it reads, are done; and a low band is freed
/// when its last reader is. The pyramid ends at the first resolution that is a single slab.
/// Calls of `pass_top` and `finish` must not overlap.
class Pyramid {
 public:
  struct Place {
    size_t level;  ///< 0 for the top resolution.
    int64_t column;
    int64_t row;
  };

  struct Output {
    LowBand band;
    Buffer memory;
  };

  Pyramid(const Resolution& top, SlabSize slab_size, Budget& budget);

  /// Of the slabs that read pixels, in raster order.
  std::optional<Place> next_top() const;
  void pass_top() { ++started_; }
  /// Adds the slabs that waited only for this one to `ready`.
  void finish(const Place& place, std::vector<Place>& ready);

  Rect slab(const Place& place) const;
  void list_sources(const Place& place, std::vector<const LowBand*>& sources);
  /// Null in the last level.
  Output* output(const Place& place);

 private:
  struct Node {
    Output output;
    uint64_t sources_done = 0;
    uint64_t readers_done = 0;
  };

  struct Level {
    SlabGrid grid;
    Rect cells;
    std::vector<Node> nodes;
  };

  Node& node(const Place& place);
  Rect source_cells(const Place& place) const;
  Rect reader_cells(const Place& place) const;

  Charge charge_;
  std::vector<Level> levels_;
  size_t started_ = 0;
};

}  // namespace wavelane
