// One code-block to decode: its code, its bytes, and where its coefficients go.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "coding/block_code.hpp"
#include "packets/block_table.hpp"

namespace wavelane {

struct TilePlan;

/// Bits of the largest magnitude that a block can store, sign apart.
constexpr int stored_bits(const BlockCode& code) {
  return code.planes + (works_doubled(code) ? 1 : 0);
}

/// Calls `action` with `data` as a pointer to signed integers of `size` bytes.
template <class Action>
WL_FN void visit_samples(uint8_t* data, size_t size, Action&& action) {
  if (size == 1) return action(reinterpret_cast<int8_t*>(data));
  if (size == 2) return action(reinterpret_cast<int16_t*>(data));
  if (size == 4) return action(reinterpret_cast<int32_t*>(data));
  action(reinterpret_cast<int64_t*>(data));
}

/// A block's coefficients, row by row. Rows are padded, so that kernels store whole vectors.
struct BlockSamples {
  static constexpr size_t kRowMultiple = 32;

  uint8_t* data = nullptr;  ///< Null if every coefficient is zero.
  uint16_t stride = 0;      ///< In samples.
  uint8_t size = 0;         ///< Bytes in a sample: 1 (for classic blocks only), 2, 4 or 8.
  uint8_t bits = 0;         ///< Set by the decoder: magnitudes are below 2^bits.
  bool damaged = false;     ///< Set by the decoder.

  BlockSamples() = default;
  explicit BlockSamples(const BlockCode& code)
      : stride(uint16_t(round_up<size_t>(code.width, kRowMultiple))),
        size(integer_bytes(std::max(stored_bits(code) + 1, is_ht(code) ? 16 : 8))) {}

  static uint8_t integer_bytes(int bits) {
    return uint8_t(std::min(std::bit_ceil(unsigned(bits + 7) / 8), 8U));
  }

  /// HT decoders store two rows at a time.
  size_t bytes(const BlockCode& code) const {
    return round_up<size_t>(code.height, 2) * stride * size;
  }

  template <class Action>
  void visit(Action&& action) const {
    visit_samples(data, size, action);
  }
};

struct BlockJob {
  BlockCode code;
  const BlockTable* table;
  const Block* block;
  BlockSamples* out;
  const TilePlan* tile = nullptr;  ///< For reporting damage.
  uint64_t order = 0;              ///< Its place among the batches.

  /// Whether the lane kernels can hold its magnitudes.
  bool fits_lanes() const {
    return out->size < 8 && (!is_ht(code) || code.planes - code.first_plane <= 30);
  }

  size_t segment_size(int segment) const { return table->segment_size(*block, segment); }
  void copy_segment(int segment, uint8_t* to) const { table->copy_segment(*block, segment, to); }

  std::vector<uint8_t> segment(int segment) const {
    std::vector<uint8_t> bytes(segment_size(segment));
    copy_segment(segment, bytes.data());
    return bytes;
  }
};

}  // namespace wavelane
