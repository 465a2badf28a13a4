// Lays a block out in the classic coder's scan order, and finds when each sample becomes
// significant.
//
// A sample is a byte lane, and a column of a stripe a 32-bit lane. A sample's *level* is twice the
// number of planes from its top bit down to the last that is coded, plus one if the propagation
// pass codes that bit. Passes have levels in the same way, and come from the highest down. So a
// neighbour is significant in a pass if its level is higher, or equal and it comes earlier in the
// scan: every context follows from the levels, and no sample waits for another.
#if defined(WAVELANE_SCAN_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WAVELANE_SCAN_INL_H
#undef WAVELANE_SCAN_INL_H
#else
#define WAVELANE_SCAN_INL_H
#endif

#include "cpu/block_encoder.hpp"
#include "cpu/simd/compress-inl.h"
#include "cpu/simd/samples-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavelane::HWY_NAMESPACE {

WL_INLINE V8 as_bytes(V32 v) { return hn::BitCast(d8, v); }
WL_INLINE V32 as_columns(V8 v) { return hn::BitCast(d32, v); }

/// The same four bytes in every column; row 0 is the lowest.
WL_INLINE V8 by_row(uint32_t bytes) { return as_bytes(k32(bytes)); }

/// Columns of a stripe, with the same columns of the stripes above and below.
struct Columns {
  V32 above, own, below;

  WL_INLINE V8 same() const { return as_bytes(own); }
  WL_INLINE V8 up() const { return as_bytes(funnel_right(own, above, k32(24))); }
  WL_INLINE V8 down() const { return as_bytes(funnel_right(below, own, k32(8))); }
};

/// For each neighbour of a sample, the highest level of pass in which it counts as significant.
struct Neighbours {
  V8 left, right, up, down;
  V8 diagonal[4];

  WL_INLINE Neighbours(const Columns& before, const Columns& own, const Columns& after)
      : left(before.same()),
        right(later(after.same(), 0x01010101)),
        up(own.up()),
        down(later(own.down(), 0x01010101)),
        diagonal{before.up(), later(before.down(), 0x01000000), later(after.up(), 0x01010100),
                 later(after.down(), 0x01010101)} {}

  WL_INLINE V8 highest_but_up() const {
    return hn::Max(hn::Max(hn::Max(left, right), hn::Max(diagonal[0], diagonal[1])),
                   hn::Max(down, hn::Max(diagonal[2], diagonal[3])));
  }

 private:
  WL_INLINE static V8 later(V8 levels, uint32_t rows) {
    return hn::SaturatedSub(levels, by_row(rows));
  }
};

class ScannedBlock {
 public:
  static constexpr size_t kColumns = kLanes<uint32_t>;

  ScannedBlock(const BlockInput& block, Scratch& scratch)
      : across((block.width + kColumns - 1) / kColumns),
        stripes((block.height + 3U) / 4),
        block_(block),
        stride_(ptrdiff_t(across) + 1),
        seen_below_((block.style & kCausal) != 0 ? 0 : UINT32_MAX),
        levels_(bordered_array(scratch)),
        signs_(bordered_array(scratch)),
        bytes_(scratch.take<V8>(across * stripes * block.size + 2) + 1) {
    const V8 deepest = block.size == 2   ? load<int16_t>()
                       : block.size == 4 ? load<int32_t>()
                                         : load<int64_t>();
    const V16 pairs = hn::BitCast(d16, deepest);
    const V32 halves = hn::BitCast(d32, hn::Max(pairs & k16(255), hn::ShiftRight<8>(pairs)));
    planes = int(hn::GetLane(
                 hn::MaxOfLanes(d32, hn::Max(halves & k32(255), hn::ShiftRight<16>(halves))))) /
             2;
    if (planes > 1) propagate();
  }

  /// Columns from `shift` after the first of a vector.
  WL_INLINE Columns levels(size_t stripe, size_t vector, ptrdiff_t shift) const {
    return columns(levels_, stripe, vector, shift);
  }

  /// 1 or -1.
  WL_INLINE Columns signs(size_t stripe, size_t vector, ptrdiff_t shift) const {
    return columns(signs_, stripe, vector, shift);
  }

  /// The bytes of the magnitudes, from the lowest. The one before can be read.
  const V8* bytes(size_t stripe, size_t vector) const {
    return bytes_ + (stripe * across + vector) * block_.size;
  }

  /// All ones for the samples that the block has.
  WL_INLINE V8 inside(size_t stripe, size_t vector) const {
    const size_t missing_rows = 4 - std::min<size_t>(block_.height - 4 * stripe, 4);
    const size_t width = std::min(block_.width - vector * kColumns, kColumns);
    return as_bytes(
        hn::IfThenElseZero(hn::FirstN(d32, width), k32(UINT32_MAX >> 8 * missing_rows)));
  }

  const size_t across;  ///< Vectors in a stripe.
  const size_t stripes;
  int planes;  ///< That are coded.

 private:
  V8* bordered_array(Scratch& scratch) const {
    V8* array = scratch.take<V8>((stripes + 2) * stride_ + 1) + stride_ + 1;
    for (ptrdiff_t i = -1; i < stride_; ++i) {
      array[i - stride_] = array[ptrdiff_t(stripes) * stride_ + i] = k8(0);
    }
    for (size_t stripe = 0; stripe < stripes; ++stripe)
      array[ptrdiff_t(stripe) * stride_ - 1] = k8(0);
    return array;
  }

  WL_INLINE Columns columns(const V8* array, size_t stripe, size_t vector, ptrdiff_t shift) const {
    const auto at = [&](ptrdiff_t down) HWY_ATTR {
      const V8* own = array + (ptrdiff_t(stripe) + down) * stride_ + vector;
      return as_columns(hn::LoadU(d8, reinterpret_cast<const uint8_t*>(own) + 4 * shift));
    };
    return {at(-1), at(0), at(1) & k32(seen_below_)};
  }

  // Afterwards byte r of `rows[b]` is what byte b of `rows[r]` was.
  WL_INLINE static void transpose(V32 (&rows)[4]) {
    const auto exchange = [&]<int kBits>(V32& a, V32& b, uint32_t kept) HWY_ATTR {
      const V32 difference = (hn::ShiftRight<kBits>(a) ^ b) & k32(kept);
      a ^= hn::ShiftLeft<kBits>(difference);
      b ^= difference;
    };
    exchange.template operator()<16>(rows[0], rows[2], 0xFFFF);
    exchange.template operator()<16>(rows[1], rows[3], 0xFFFF);
    exchange.template operator()<8>(rows[0], rows[1], 0xFF00FF);
    exchange.template operator()<8>(rows[2], rows[3], 0xFF00FF);
  }

  // Fills in the magnitudes' bytes, and returns bytes that have the signs in their top bits.
  template <class Sample>
  WL_INLINE V8 load_vector(size_t stripe, size_t vector, V8* bytes) const {
    constexpr size_t kWords = (sizeof(Sample) + 3) / 4;
    V32 words[kWords][4];
    V32 signs = k32(0);
#pragma GCC unroll 4
    for (size_t row = 0; row < 4; ++row) {
      const size_t y = std::min<size_t>(4 * stripe + row, block_.height - 1);
      const Sample* from =
          reinterpret_cast<const Sample*>(block_.samples) + y * block_.stride + vector * kColumns;
      V32 top = k32(0);
      if constexpr (kWords == 1) {
        top = load_words(from);
        words[0][row] = absolute(top);
      } else {
        const Tag<int64_t> d64;
        const auto first = hn::LoadU(d64, from);
        const auto second = hn::LoadU(d64, from + kColumns / 2);
        const auto split = [](auto v) HWY_ATTR { return hn::BitCast(d32, v); };
        top = hn::ConcatOdd(d32, split(second), split(first));
        words[0][row] = hn::ConcatEven(d32, split(hn::Abs(second)), split(hn::Abs(first)));
        words[1][row] = hn::ConcatOdd(d32, split(hn::Abs(second)), split(hn::Abs(first)));
      }
      signs = hn::OrAnd(hn::ShiftRight<8>(signs), top, k32(0x80000000));
    }
#pragma GCC unroll 8
    for (size_t byte = 0; byte < sizeof(Sample); ++byte) {
      if (byte % 4 == 0) transpose(words[byte / 4]);
      bytes[byte] = as_bytes(words[byte / 4][byte % 4]);
    }
    return as_bytes(signs);
  }

  // Gives every sample the level of a cleanup pass, and returns the highest in each lane.
  template <class Sample>
  HWY_NOINLINE V8 load() {
    static constexpr ByteTable kLow =
        make_table(16, [](int i) { return std::bit_width(unsigned(i)); });
    static constexpr ByteTable kHigh =
        make_table(16, [](int i) { return std::bit_width(unsigned(i) << 4); });
    const V8 uncoded = k8(block_.fraction_bits + block_.last_plane);
    V8 deepest = k8(0);
    V8* bytes = bytes_;
    for (size_t stripe = 0; stripe < stripes; ++stripe) {
      for (size_t vector = 0; vector < across; ++vector, bytes += sizeof(Sample)) {
        const size_t at = stripe * stride_ + vector;
        const V8 signs = load_vector<Sample>(stripe, vector, bytes);
        signs_[at] = hn::IfThenElse(top_bit(signs), k8(-1), k8(1));
        V8 top = bytes[0];
        V8 width = k8(0);
#pragma GCC unroll 8
        for (size_t byte = 1; byte < sizeof(Sample); ++byte) {
          width = hn::IfThenElse(nonzero(bytes[byte]), k8(8 * int(byte)), width);
          top = hn::IfThenElse(nonzero(bytes[byte]), bytes[byte], top);
        }
        width += hn::Max(lookup<16>(kLow, top & k8(15)), lookup<16>(kHigh, hn::ShiftRight<4>(top)));
        const V8 depth = hn::SaturatedSub(width, uncoded) & inside(stripe, vector);
        levels_[at] = depth + depth;
        deepest = hn::Max(deepest, depth + depth);
      }
    }
    return deepest;
  }

  // The propagation pass reaches a sample from a neighbour of a higher plane, or from an earlier
  // one of its own plane that it has reached. Within a vector that spreads as bits of an integer.
  HWY_NOINLINE void propagate() {
    for (size_t stripe = 0; stripe < stripes; ++stripe) {
      V32 previous = k32(0);
      for (size_t vector = 0; vector < across; ++vector) {
        const Columns own = levels(stripe, vector, 0);
        V8 level = own.same();
        if (const uint64_t coded = bits_of(nonzero(level)); coded != 0) {
          Columns before = levels(stripe, vector, -1);
          before.own = shift_in_lane(previous, own.own);  // A load would wait for the last store.
          const Neighbours near(before, own, levels(stripe, vector, 1));
          const auto alike = [&](V8 other)
                                 HWY_ATTR { return coded & bits_of(hn::Eq(other, level)); };
          constexpr uint64_t kTopRow = 0x1111111111111111;
          const uint64_t from_up = alike(near.up) & ~kTopRow;
          const uint64_t from_left = alike(near.left);
          const uint64_t from_left_up = alike(near.diagonal[0]) & ~kTopRow;
          const uint64_t from_left_down = alike(near.diagonal[1]) & ~(kTopRow << 3);
          uint64_t reached =
              coded & bits_of(small_less(level, hn::Max(near.up, near.highest_but_up())));
          for (uint64_t known = 0; known != reached;) {
            known = reached;
#pragma GCC unroll 4
            for (int i = 0; i < 4; ++i) {  // Several rounds to a branch, which is hard to foresee.
              reached |= (reached << 1 & from_up) | (reached << 3 & from_left_down) |
                         (reached << 4 & from_left) | (reached << 5 & from_left_up);
            }
          }
          level = add_if(mask_of(reached), level, k8(1));
          levels_[stripe * stride_ + vector] = level;
        }
        previous = as_columns(level);
      }
    }
  }

  const BlockInput& block_;
  ptrdiff_t stride_;  ///< In vectors, with one of zeros between stripes.
  uint32_t seen_below_;
  V8* levels_;
  V8* signs_;
  V8* bytes_;
};

}  // namespace wavelane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
