// The launches that take planes to coefficients.
#pragma once

#include <map>

#include "gpu/encode/shares.hpp"

namespace wavelane::gpu {

/// One image's items, by the level that they are from the top, and the kernel.
class Splits {
 public:
  using Key = std::pair<int, KernelId>;

  /// `item.box` is not empty.
  void add(int level, KernelId kernel, SplitItem item, Charge& charge);

 private:
  friend class SplitLaunches;

  struct List {
    Share<SplitItem> share;
    uint64_t bytes_moved = 0;
  };

  std::map<Key, List> lists_;
};

class SplitLaunches {
 public:
  void add(const Splits& splits, const Origins& origins);
  /// Returns the first step after them.
  int record(Recording& recording) const;

 private:
  struct List {
    Shares<SplitItem> shares;
    uint64_t bytes_moved = 0;
  };

  std::map<Splits::Key, List> lists_;
};

/// Room for 32-bit samples. Columns that are multiples of 8 start a sector.
SplitTarget add_target(const Rect& area, BufferId buffer, Extent& extent);

inline SplitSource source_of(const SplitTarget& low_band) {
  return {low_band.offset, low_band.row_stride, sizeof(float), low_band.buffer, sizeof(float)};
}

}  // namespace wavelane::gpu
