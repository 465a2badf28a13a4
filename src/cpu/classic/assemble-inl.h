// Turns the bit-planes that the lanes have decoded into each block's rows of coefficients.
//
// A stripe at a time: gather eight planes into a byte for each sample, transpose 16 columns by 16
// lanes, and finish each block's rows on their own. The sign counts as the lowest plane.
#if defined(WAVELANE_ASSEMBLE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WAVELANE_ASSEMBLE_INL_H
#undef WAVELANE_ASSEMBLE_INL_H
#else
#define WAVELANE_ASSEMBLE_INL_H
#endif

#include <span>

#include "cpu/block_job.hpp"
#include "cpu/classic/passes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavelane::HWY_NAMESPACE {

class Assembler {
 public:
  /// `planes` has the batch's planes from the top down.
  Assembler(const LaneBlocks& blocks, std::span<const ColumnArray> planes, Scratch& scratch)
      : blocks_(blocks),
        planes_(planes),
        bytes_(planes.size() / 8 + 1),
        columns_(round_up(blocks.width, kChunk)),
        rows_(scratch.take<V8>(bytes_ * 4 * columns_)) {}

  void gather_stripe(ptrdiff_t stripe) {
    for (size_t byte = 0; byte < bytes_; ++byte) {
      for (size_t x = 0; x < columns_; x += kChunk) gather_chunk(stripe, byte, x);
    }
  }

  /// `unused` is the number of planes at the bottom of the batch that this block does not reach.
  void store_stripe(const BlockJob& job, size_t lane, size_t stripe, int unused) const {
    bytes_ <= 2 && job.out->size <= 2 ? store<uint16_t>(job, lane, stripe, unused)
                                      : store<uint32_t>(job, lane, stripe, unused);
  }

 private:
  static constexpr size_t kChunk = 16;

  V8* row_of(size_t byte, size_t row) const { return rows_ + (byte * 4 + row) * columns_; }

  WL_INLINE void gather_chunk(ptrdiff_t stripe, size_t byte, size_t left) {
    // Bit b of a sample is plane `count - b`, or its sign for b = 0.
    const size_t count = planes_.size();
    const size_t first_bit = std::max<size_t>(8 * byte, 1);
    const size_t end_bit = std::min(8 * byte + 8, count + 1);
    V8 rows[4][kChunk];
    for (size_t i = 0; i < kChunk; ++i) {
      V8 column[4] = {k8(0), k8(0), k8(0), k8(0)};
      const auto add = [&](V8 bits, int first_row, V8 weight) HWY_ATTR {
#pragma GCC unroll 4
        for (int row = 0; row < 4; ++row) {
          column[row] = add_if(hn::TestBit(bits, k8(first_row << row)), column[row], weight);
        }
      };
      if (const size_t x = left + i; x < blocks_.width) {
        if (byte == 0) add(blocks_.negative.stripe(stripe)[x], 4, k8(1));
        for (size_t bit = first_bit; bit < end_bit; ++bit) {
          add(planes_[count - bit].stripe(stripe)[x], 2, k8(1 << bit % 8));
        }
      }
      for (int row = 0; row < 4; ++row) rows[row][i] = column[row];
    }
    for (size_t row = 0; row < 4; ++row) {
      transpose_blocks<uint8_t>(rows[row]);
      std::copy_n(rows[row], kChunk, row_of(byte, row) + left);
    }
  }

  template <class Word>
  WL_INLINE void store(const BlockJob& job, size_t lane, size_t stripe, int unused) const {
    if (job.out->size == 1) return store<Word, int8_t>(job, lane, stripe, unused);
    if (job.out->size == 2) return store<Word, int16_t>(job, lane, stripe, unused);
    if constexpr (sizeof(Word) == 4) store<Word, int32_t>(job, lane, stripe, unused);
  }

  template <class Word, class Sample>
  WL_INLINE void store(const BlockJob& job, size_t lane, size_t stripe, int unused) const {
    const hn::CappedTag<Word, kChunk> d;
    const hn::RebindToSigned<decltype(d)> di;
    const hn::Rebind<uint8_t, decltype(d)> narrow;
    const hn::Rebind<Sample, decltype(d)> out;
    const BlockCode& code = job.code;
    const int last_plane = code.first_plane - pass_depth(code.passes - 1);
    const int dropped = works_doubled(code) ? 0 : 1;
    // If a propagation pass came last, samples that were significant before it lack its plane.
    const auto one = hn::Set(d, 1);
    const auto lacking = hn::Set(d, pass_kind(code.passes - 1) == kPropagation ? 2 : 1);

    for (size_t y = 4 * stripe; y < std::min<size_t>(4 * stripe + 4, code.height); ++y) {
      Sample* row = reinterpret_cast<Sample*>(job.out->data) + y * job.out->stride;
      for (size_t x = 0; x < code.width; x += hn::Lanes(d)) {
        auto word = hn::Zero(d);
        for (size_t byte = bytes_; byte-- > 0;) {
          const V8* vector = row_of(byte, y % 4) + x / kChunk * kChunk + lane % 16;
          const auto* bytes =
              reinterpret_cast<const uint8_t*>(vector) + lane / 16 * 16 + x % kChunk;
          word = hn::ShiftLeft<8>(word) | hn::PromoteTo(d, hn::LoadU(narrow, bytes));
        }
        const auto bits = hn::ShiftRightSame(word, unused + 1);
        const auto doubled = hn::ShiftLeftSame(bits + bits + hn::Min(bits, lacking), last_plane);
        const auto magnitude = hn::ShiftRightSame(doubled, dropped);
        const auto value = hn::BitCast(
            di, hn::IfThenElse(hn::TestBit(word, one), hn::Zero(d) - magnitude, magnitude));
        if constexpr (sizeof(Sample) == sizeof(Word)) {
          hn::StoreU(value, di, row + x);
        } else {
          hn::StoreU(hn::DemoteTo(out, value), out, row + x);
        }
      }
    }
  }

  const LaneBlocks& blocks_;
  std::span<const ColumnArray> planes_;
  size_t bytes_;
  size_t columns_;
  /// For each byte and row: vector `x + lane % 16` has, in block `lane / 16`, columns x to x + 15.
  V8* rows_;
};

}  // namespace wavelane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
