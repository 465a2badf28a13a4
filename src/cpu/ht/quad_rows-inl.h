// Works out what the cleanup pass codes of each quad of one HT block, in vectors.
//
// The block's rows of quads are laid end to end, so that a narrow block fills vectors too. Each row
// is padded to whole pairs of quads. Arrays with an entry for each sample come in two halves:
//
//   top:     0 2 | 0 2 | 0 2 ..      With a byte for each sample, a quad is
//   bottom:  1 3 | 1 3 | 1 3 ..      one 16-bit lane of each half.
//
// Each step is a loop over all of them, in bundles of as many quads as a vector has such lanes.
#if defined(WAVELANE_QUAD_ROWS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WAVELANE_QUAD_ROWS_INL_H
#undef WAVELANE_QUAD_ROWS_INL_H
#else
#define WAVELANE_QUAD_ROWS_INL_H
#endif

#include <cstring>

#include "cpu/ht/encoder.hpp"
#include "cpu/simd/pack_ops-inl.h"
#include "cpu/simd/samples-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavelane::HWY_NAMESPACE {

/// Calls `visit(x, inside)` for each strip of the block that is a vector wide, from the last to the
/// first. What is stored past the end of a padded row is thus overwritten, if rows go downwards.
template <class Lane, class Visit>
WL_INLINE void for_each_strip(const BlockInput& block, Visit visit) {
  for (size_t x = round_up<size_t>(block.width, kLanes<Lane>); x > 0;) {
    x -= kLanes<Lane>;
    visit(x, hn::VecFromMask(Tag<Lane>(), hn::FirstN(Tag<Lane>(), block.width - x)));
  }
}

constexpr size_t kBundle = kLanes<uint16_t>;

/// A residual's symbol is u plus this, or else u alone where a single bit codes it (7.3.6).
constexpr int kResidualBias = 3;

class QuadRows {
  static constexpr size_t kHalf = 2 * kMostQuads + 2 * kAlignment;
  /// Zeros before the exponents stand for the row above the block.
  static constexpr size_t kAbove = 1024 + kAlignment;
  /// Highway may store eight bytes for any mask.
  static constexpr size_t kMaskWords = kMostQuads / 64 + 1;

 public:
  QuadRows() { std::memset(exponents_, 0, sizeof exponents_); }

  /// `Lane` is the unsigned type of the samples' size, and `Word` holds a magnitude and its sign.
  template <class Lane, class Word>
  void fill(const BlockInput& block, int shift) {
    across_ = (block.width + 1) / 2;
    row_quads = round_up<size_t>(across_, 2);
    count = row_quads * ((block.height + 1) / 2);
    gather<Lane, Word>(block, shift);
    find_exponents<Word>();
    classify();
  }

  /// 2 * magnitude + sign, for each sample.
  template <class Word>
  Word* words(size_t half) {
    return reinterpret_cast<Word*>(words_[half]);
  }

  /// The first quad of each bundle that has any codeword.
  std::span<const uint16_t> busy() const { return {busy_, busy_count_}; }

  alignas(64) uint8_t lengths[2][kHalf];     ///< The quad's bound, for each significant sample.
  alignas(64) uint16_t indices[kMostQuads];  ///< Into a codebook.
  alignas(64) uint16_t symbols[kMostQuads];  ///< Of the residuals.
  uint64_t mel_places[kMaskWords];           ///< A bit for each quad that has a MEL symbol,
  uint64_t mel_ones[kMaskWords];             ///< and that symbol.
  size_t row_quads = 0;                      ///< With padding,
  size_t count = 0;                          ///< as are those of all rows.

 private:
  template <class Lane, class Word>
  HWY_NOINLINE void gather(const BlockInput& block, int shift) {
    const Tag<Lane> d;
    const size_t step = 2 * row_quads;
    const size_t stride = block.stride;
    const size_t height = block.height;
    for_each_strip<Lane>(block, [&](size_t x, Vec<Lane> inside) HWY_ATTR {
      const auto word_of = [&](const Lane* from) HWY_ATTR {
        const Vec<Lane> sample = hn::LoadU(d, from) & inside;
        const Vec<Lane> magnitude = hn::ShiftRightSame(absolute(sample), shift);
        return (magnitude + magnitude) | hn::ShiftRight<8 * sizeof(Lane) - 1>(sample);
      };
      const Lane* from = reinterpret_cast<const Lane*>(block.samples) + x;
      for (size_t y = 0; y < height; y += 2, from += 2 * stride, x += step) {
        store_as(word_of(from), words<Word>(0) + x);
        store_as(y + 1 < height ? word_of(from + stride) : hn::Zero(d), words<Word>(1) + x);
      }
    });
    for (size_t i = 2 * count; i < 2 * (count + kBundle); i += kLanes<Word>) {
      hn::StoreU(hn::Zero(Tag<Word>()), Tag<Word>(), words<Word>(0) + i);
      hn::StoreU(hn::Zero(Tag<Word>()), Tag<Word>(), words<Word>(1) + i);
    }
  }

  // An exponent is the bit width of 2 * magnitude - 1, or 0.
  template <class Word>
  HWY_NOINLINE void find_exponents() {
    const Tag<Word> d;
    const auto two = hn::Set(d, 2);
    const size_t samples = 2 * count;
    for (size_t half = 0; half < 2; ++half) {
      for (size_t i = 0; i < samples; i += 2 * kBundle) {
        Vec<Word> parts[sizeof(Word)];
#pragma GCC unroll 4
        for (size_t n = 0; n < sizeof(Word); ++n) {
          const auto word = hn::Load(d, words<Word>(half) + i + n * kLanes<Word>);
          parts[n] = hn::Max(word | hn::Set(d, 1), two) - two;
        }
        hn::Store(bit_widths<Word>(parts), d8, exponents_[half] + kAbove + i);
      }
    }
  }

  // What the loop over bundles knows of one, where the first row of quads has rules of its own.
  struct Bundle {
    V16 context;  ///< Times `kQuadKinds`.
    V16 symbol;
    M16 has_mel;  ///< The quad has a MEL symbol,
    M16 mel;      ///< and this is it, if so.
  };

  // 7.3.5 and 7.3.6. The MEL symbol for a pair's residuals takes the place of its second quad's,
  // which has none beside a significant quad.
  WL_INLINE static void amend_first_row(Bundle& bundle, M16 in_row, V16 left_top, V16 left_bottom) {
    V16 context = hn::IfThenElseZero(has_any(left_top | left_bottom, k16(0xFF)), k16(kQuadKinds));
    context = add_if(has_any(left_top, k16(0xFF00)), context, k16(2 * kQuadKinds));
    context = add_if(has_any(left_bottom, k16(0xFF00)), context, k16(4 * kQuadKinds));
    bundle.context = hn::IfThenElse(in_row, context, bundle.context);

    const V16 own = bundle.symbol;
    const V16 other = hn::Reverse2(d16, own);
    const V16 least = hn::IfThenElseZero(in_row, hn::Min(own, other));
    const M16 is_second = hn::TestBit(hn::Iota(d16, 0), k16(1));
    const M16 both_large = small_less(k16(kResidualBias + 2), least);
    const M16 signalled = hn::And(is_second, small_less(k16(kResidualBias), least));
    const M16 one_bit = hn::And(signalled, small_less(k16(kResidualBias + 2), other));
    bundle.symbol -=
        hn::IfThenElse(both_large, k16(2), hn::IfThenElseZero(one_bit, k16(kResidualBias)));
    bundle.has_mel = hn::Or(signalled, hn::Eq(bundle.context, k16(0)));
    bundle.mel = hn::Or(both_large, hn::AndNot(signalled, bundle.mel));
  }

  // Finds each quad's context, bound and kind. Bytes that describe a quad are in both of its own.
  HWY_NOINLINE void classify() {
    const size_t pitch = row_quads;
    const size_t quads = count;
    const V16 last_column = k16(int(pitch - 1));
    const V16 across = k16(int(across_));
    const V16 step = k16(int(kBundle % pitch));
    V16 quad = hn::Iota(d16, 0);
    V16 column = quad - hn::MulHigh(quad, k16(int(0xFFFF / pitch + 1))) * k16(int(pitch));
    const auto greater_of_pair = [](V8 v) HWY_ATTR { return hn::Max(v, swap_pairs(v)); };
    const auto pairs_at = [](const uint8_t* from)
                              HWY_ATTR { return hn::BitCast(d16, hn::LoadU(d8, from)); };
    mel_places[(quads - 1) / 64] = 0;
    mel_ones[(quads - 1) / 64] = 0;
    size_t busy = 0;
    for (size_t first = 0; first < quads; first += kBundle) {
      const uint8_t* tops = exponents_[0] + kAbove + 2 * first;
      const uint8_t* bottoms = exponents_[1] + kAbove + 2 * first;
      const V8 top = hn::Load(d8, tops);
      const V8 bottom = hn::Load(d8, bottoms);
      const M16 has_left = nonzero(column);
      const V16 left_top = hn::IfThenElseZero(has_left, pairs_at(tops - 2));
      const V16 left_bottom = hn::IfThenElseZero(has_left, pairs_at(bottoms - 2));
      const V16 above_left =
          pairs_at(bottoms - 2 * pitch - 1) & or_if(has_left, k16(0xFF00), k16(0x00FF));
      const V16 above_right = pairs_at(bottoms - 2 * pitch + 1) &
                              or_if(small_less(column, last_column), k16(0x00FF), k16(0xFF00));
      V16 context = hn::IfThenElseZero(nonzero(above_left), k16(kQuadKinds));
      context = add_if(has_any(left_top | left_bottom, k16(0xFF00)), context, k16(2 * kQuadKinds));
      context = add_if(nonzero(above_right), context, k16(4 * kQuadKinds));

      // 7.3.7.
      const V8 top_on = hn::Min(top, k8(1));
      const V8 bottom_on = hn::Min(bottom, k8(1));
      const V8 on = top_on + bottom_on;
      const V8 above =
          greater_of_pair(hn::Max(hn::BitCast(d8, above_left), hn::BitCast(d8, above_right)));
      const V8 past_predictor =
          hn::Max(hn::IfThenElseZero(small_less(k8(1), on + swap_pairs(on)), above), k8(2));
      const V8 predictor = past_predictor - k8(1);
      const V8 bound = hn::Max(greater_of_pair(hn::Max(top, bottom)), predictor);
      hn::Store(hn::IfThenElseZero(small_less(k8(0), top), bound), d8, lengths[0] + 2 * first);
      hn::Store(hn::IfThenElseZero(small_less(k8(0), bottom), bound), d8, lengths[1] + 2 * first);

      const V8 marked = hn::Max(bound, past_predictor);
      const V8 top_digits = add_if(hn::Eq(top, marked), top_on, top_on);
      const V8 bottom_digits = add_if(hn::Eq(bottom, marked), bottom_on, bottom_on);
      const V16 columns = hn::BitCast(d16, top_digits) + hn::BitCast(d16, bottom_digits) * k16(3);
      const V16 kind = hn::ShiftRight<8>(columns * k16(0x0109));

      Bundle bundle{context,
                    hn::ShiftRight<8>(hn::BitCast(d16, bound - predictor)) + k16(kResidualBias),
                    hn::Eq(context, k16(0)), nonzero(kind)};
      if (first < pitch)
        amend_first_row(bundle, small_less(quad, k16(int(pitch))), left_top, left_bottom);
      const M16 exists = hn::And(small_less(column, across), small_less(quad, k16(int(quads))));
      const V16 index = hn::IfThenElseZero(exists, bundle.context + kind);
      hn::Store(index, d16, indices + first);
      hn::Store(bundle.symbol, d16, symbols + first);
      hn::StoreMaskBits(d16, hn::And(exists, bundle.has_mel), bytes_of(mel_places) + first / 8);
      hn::StoreMaskBits(d16, bundle.mel, bytes_of(mel_ones) + first / 8);
      busy_[busy] = uint16_t(first);
      busy += any(nonzero(index)) ? 1 : 0;

      quad += k16(kBundle);
      column += step;
      column = hn::Min(column, column - k16(int(pitch)));
    }
    busy_count_ = busy;
  }

  static uint8_t* bytes_of(uint64_t* bits) { return reinterpret_cast<uint8_t*>(bits); }

  size_t across_ = 0;  ///< The quads of a row that lie in the block.
  size_t busy_count_ = 0;
  uint16_t busy_[kMostQuads / kBundle];
  alignas(64) uint8_t words_[2][kHalf * sizeof(uint32_t)];
  alignas(64) uint8_t exponents_[2][kAbove + kHalf];
};

}  // namespace wavelane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
