// Arithmetic on the four bytes of a word at once. A mask has bit 7 of each byte that it marks.
#pragma once

#include "gpu/kernels/dialect.hpp"

namespace wavelane::gpu {

constexpr uint32_t kEachByte = 0x01010101;
constexpr uint32_t kTopBits = 0x80808080;

/// Both have bytes below 128.
WL_KERNEL_FN uint32_t is_above(uint32_t a, uint32_t b) { return (a + (~kTopBits - b)) & kTopBits; }
WL_KERNEL_FN uint32_t is_all_ones(uint32_t bytes) {
  return ((bytes & ~kTopBits) + kEachByte) & bytes & kTopBits;
}

/// Takes `marked` where `mask` says so.
WL_KERNEL_FN uint32_t pick_bytes(uint32_t mask, uint32_t marked, uint32_t others) {
  const uint32_t whole = (mask >> 7) * 0xFF;
  return (marked & whole) | (others & ~whole);
}

WL_KERNEL_FN uint32_t larger_bytes(uint32_t a, uint32_t b) {
  return pick_bytes(is_above(a, b), a, b);
}
WL_KERNEL_FN uint32_t largest_byte(uint32_t bytes) {
  const uint32_t halves = larger_bytes(bytes, bytes >> 16);
  return larger(halves & 0xFF, halves >> 8 & 0xFF);
}

WL_KERNEL_FN uint32_t look_up_bytes(WL_GROUP const uint8_t* table, uint32_t indices) {
  uint32_t found = 0;
  WL_UNROLL
  for (int i = 0; i < 4; ++i) found += uint32_t{table[byte_of(indices, i)]} << 8 * i;
  return found;
}

// Here the group holds a string of `kGroupBytes`, four to a lane, the first lowest.
constexpr uint32_t kGroupBytes = 4 * kGroupSize;

/// The place of the first byte that is marked, or `kGroupBytes`.
WL_KERNEL_FN uint32_t first_marked(Thread thread, uint32_t mask) {
  const uint32_t after =
      mask == 0 ? 0 : kGroupBytes - 4 * thread.lane - uint32_t(highest_bit(mask & (0 - mask))) / 8;
  return kGroupBytes - most_of_lanes(thread, after);
}

WL_KERNEL_FN void store_bytes(Thread thread, uint32_t bytes, uint32_t count,
                              WL_DEVICE uint8_t* to) {
  WL_UNROLL
  for (uint32_t i = 0; i < 4; ++i) {
    if (4 * thread.lane + i < count) to[4 * thread.lane + i] = uint8_t(bytes >> 8 * i);
  }
}

}  // namespace wavelane::gpu
