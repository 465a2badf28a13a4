// The groups of 4x4 samples that the HT SigProp and MagRef passes work on, as 16-bit masks in scan
// order: bit 4 * column + row.
#pragma once

#include "base/portable.hpp"

namespace wavelane {

/// The samples of a group that lie in a block, which has these many from the group's corner on.
WL_FN uint32_t group_inside(int columns, int rows) {
  return ((1U << smaller(rows, 4)) - 1) * 0x1111 & ((1U << 4 * smaller(columns, 4)) - 1);
}

WL_FN uint32_t spread_vertically(uint32_t mask) {
  return mask | (mask << 1 & 0xEEEEEEEE) | (mask >> 1 & 0x77777777);
}

/// The neighbours that the scan reaches after these samples.
WL_FN uint32_t later_neighbors(uint32_t mask) {
  return (mask << 1 & 0xEEEE) | spread_vertically(mask) << 4;
}

}  // namespace wavelane
