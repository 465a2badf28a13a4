// The stripe scan of T.800 D.1 and the significance map that both block coders keep along it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <vector>

#include "writer/blocks.hpp"

namespace wavelane::writer {

/// A sample's progress through the passes.
struct Cell {
  int x = 0;
  int y = 0;
  uint64_t magnitude = 0;
  bool negative = false;
  bool significant = false;
  bool refined = false;
  int propagated_plane = -1;  ///< The last plane whose propagation pass coded it.

  bool bit(int plane) const { return (magnitude >> plane & 1) != 0; }
};

class Stripes {
 public:
  Stripes(const Block& block, bool causal)
      : stride_(block.width + 2), causal_(causal), signs_(stride_ * (block.height + 2)) {
    for (int top = 0; top < block.height; top += 4) {
      for (int x = 0; x < block.width; ++x) {
        for (int y = top; y < std::min(top + 4, block.height); ++y) {
          const int64_t value = block.samples[y * block.width + x];
          cells.push_back({x, y, uint64_t(std::abs(value)), value < 0});
        }
      }
    }
  }

  void make_significant(Cell& cell) {
    cell.significant = true;
    signs_[index(cell.x, cell.y)] = cell.negative ? -1 : 1;
  }

  /// The sign of a neighbour, or 0 if it is not significant or is hidden from `cell`.
  int sign(const Cell& cell, int dx, int dy) const {
    if (causal_ && dy > 0 && cell.y % 4 == 3) return 0;
    return signs_[index(cell.x + dx, cell.y + dy)];
  }

  /// How many of two opposite neighbours are significant.
  int pair(const Cell& cell, int dx, int dy) const {
    return std::abs(sign(cell, dx, dy)) + std::abs(sign(cell, -dx, -dy));
  }

  bool has_neighbour(const Cell& cell) const {
    return pair(cell, 1, 0) || pair(cell, 0, 1) || pair(cell, 1, 1) || pair(cell, 1, -1);
  }

  std::vector<Cell> cells;  ///< In the order of the scan.

 private:
  int index(int x, int y) const { return (y + 1) * stride_ + x + 1; }

  int stride_;
  bool causal_;
  std::vector<int> signs_;  // With a border of zeros.
};

}  // namespace wavelane::writer
