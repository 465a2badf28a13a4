// Codes the cleanup pass of one HT block in vectors.
//
// The block's rows of quads are laid end to end, so that a narrow block fills vectors too. Each row
// is padded to whole pairs of quads. Arrays with an entry for each sample come in two halves:
//
//   top:     0 2 | 0 2 | 0 2 ..      With a byte for each sample, a quad is
//   bottom:  1 3 | 1 3 | 1 3 ..      one 16-bit lane of each half.
//
// Each step is a loop over all of them, in bundles of as many quads as a vector has such lanes.
#if defined(WAVELANE_CLEANUP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WAVELANE_CLEANUP_INL_H
#undef WAVELANE_CLEANUP_INL_H
#else
#define WAVELANE_CLEANUP_INL_H
#endif

#include "cpu/ht/bit_packer-inl.h"
#include "cpu/ht/encoder.hpp"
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

template <class Narrow, class V>
WL_INLINE void store_as(V v, Narrow* to) {
  const hn::Rebind<Narrow, hn::DFromV<V>> d;
  if constexpr (sizeof(Narrow) == sizeof(hn::TFromV<V>)) {
    hn::StoreU(v, d, to);
  } else {
    hn::StoreU(truncate<Narrow>(v), d, to);
  }
}

class Cleanup {
 public:
  Cleanup() { std::memset(exponents_, 0, sizeof exponents_); }

  /// `Lane` is the unsigned type of the samples' size, and `Word` holds a magnitude and its sign.
  template <class Lane, class Word>
  void run(const BlockInput& block, int shift, int bits, CleanupStreams& streams) {
    across_ = (block.width + 1) / 2;
    pitch_ = round_up<size_t>(across_, 2);
    quads_ = pitch_ * ((block.height + 1) / 2);
    gather<Lane, Word>(block, shift);
    if (sizeof(Word) == 2 && bits < 8) {
      find_exponents<Word, 1>();
    } else {
      find_exponents<Word, sizeof(Word)>();
    }
    classify();
    choose_codewords();
    write_mel(streams.mel);
    write_vlc(streams.vlc);
    write_magsgn<Word>(streams.magsgn);
  }

  uint64_t* plain_room() { return plain_; }

 private:
  static constexpr size_t kBundle = kLanes<uint16_t>;
  static constexpr size_t kHalf = 2 * kMostQuads + 2 * kAlignment;
  /// Zeros before the exponents stand for the row above the block.
  static constexpr size_t kAbove = 1024 + kAlignment;

  // A residual's symbol is u + kPlainSymbols, or else u where one bit codes it (7.3.6). Symbols
  // from the last one up differ only in their suffix.
  static constexpr int kPlainSymbols = 3;
  static constexpr int kLastSymbol = kPlainSymbols + 5;

  static constexpr ResidualCode symbol_code(int symbol) {
    if (symbol >= kPlainSymbols) return residual_code(symbol - kPlainSymbols);
    return {{symbol == 2 ? 1U : 0U, symbol > 0 ? 1 : 0}, {}, {}};
  }

  template <class Word>
  Word* words(size_t half) {
    return reinterpret_cast<Word*>(words_[half]);
  }

  template <class Lane, class Word>
  HWY_NOINLINE void gather(const BlockInput& block, int shift) {
    const Tag<Lane> d;
    const size_t step = 2 * pitch_;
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
    for (size_t half = 0; half < 2; ++half)
      std::fill_n(words<Word>(half) + 2 * quads_, 2 * kBundle, 0);
  }

  // The bit widths of numbers whose byte `kByte` this is, or 0 where that byte is.
  template <int kByte>
  WL_INLINE static V8 widths_of_byte(V8 bytes) {
    static constexpr auto kWidths = [](int below) {
      return make_table(16, [=](unsigned i) { return i == 0 ? 0 : below + std::bit_width(i); });
    };
    static constexpr ByteTable kLow = kWidths(8 * kByte);
    static constexpr ByteTable kHigh = kWidths(8 * kByte + 4);
    return hn::Max(lookup<16>(kLow, bytes & k8(15)), lookup<16>(kHigh, hn::ShiftRight<4>(bytes)));
  }

  template <int kByte, int kBytes>
  WL_INLINE static V8 widths_of_pairs(V16 first, V16 second) {
    const V8 a = hn::BitCast(d8, first);
    const V8 b = hn::BitCast(d8, second);
    const V8 low = widths_of_byte<kByte>(hn::ConcatEven(d8, b, a));
    return kBytes == 1 ? low : hn::Max(low, widths_of_byte<kByte + 1>(hn::ConcatOdd(d8, b, a)));
  }

  // An exponent is the bit width of 2 * magnitude - 1, or 0. Words have `kBytes` that matter.
  template <class Word, int kBytes>
  HWY_NOINLINE void find_exponents() {
    const Tag<Word> d;
    const auto two = hn::Set(d, 2);
    const size_t count = 2 * quads_;
    for (size_t half = 0; half < 2; ++half) {
      for (size_t i = 0; i < count; i += 2 * kBundle) {
        const auto part = [&](size_t n) HWY_ATTR {
          const auto word = hn::Load(d, words<Word>(half) + i + n * kLanes<Word>);
          return hn::BitCast(d16, hn::Max(word | hn::Set(d, 1), two) - two);
        };
        V8 widths;
        if constexpr (sizeof(Word) == 2) {
          widths = widths_of_pairs<0, kBytes>(part(0), part(1));
        } else {
          const V16 parts[4] = {part(0), part(1), part(2), part(3)};
          widths = hn::Max(widths_of_pairs<0, 2>(hn::ConcatEven(d16, parts[1], parts[0]),
                                                 hn::ConcatEven(d16, parts[3], parts[2])),
                           widths_of_pairs<2, 2>(hn::ConcatOdd(d16, parts[1], parts[0]),
                                                 hn::ConcatOdd(d16, parts[3], parts[2])));
        }
        hn::Store(widths, d8, exponents_[half] + kAbove + i);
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
    const M16 both_large = small_less(k16(kPlainSymbols + 2), least);
    const M16 signalled = hn::And(is_second, small_less(k16(kPlainSymbols), least));
    const M16 one_bit = hn::And(signalled, small_less(k16(kPlainSymbols + 2), other));
    bundle.symbol -=
        hn::IfThenElse(both_large, k16(2), hn::IfThenElseZero(one_bit, k16(kPlainSymbols)));
    bundle.has_mel = hn::Or(signalled, hn::Eq(bundle.context, k16(0)));
    bundle.mel = hn::Or(both_large, hn::AndNot(signalled, bundle.mel));
  }

  // Finds each quad's context, bound and kind. Bytes that describe a quad are in both of its own.
  HWY_NOINLINE void classify() {
    const size_t pitch = pitch_;
    const size_t quads = quads_;
    const V16 last_column = k16(int(pitch - 1));
    const V16 across = k16(int(across_));
    const V16 step = k16(int(kBundle % pitch));
    V16 quad = hn::Iota(d16, 0);
    V16 column = quad - hn::MulHigh(quad, k16(int(0xFFFF / pitch + 1))) * k16(int(pitch));
    const auto greater_of_pair = [](V8 v) HWY_ATTR { return hn::Max(v, swap_pairs(v)); };
    const auto pairs_at = [](const uint8_t* from)
                              HWY_ATTR { return hn::BitCast(d16, hn::LoadU(d8, from)); };
    mel_places_[(quads - 1) / 64] = 0;
    mel_ones_[(quads - 1) / 64] = 0;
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
      hn::Store(hn::IfThenElseZero(small_less(k8(0), top), bound), d8, lengths_[0] + 2 * first);
      hn::Store(hn::IfThenElseZero(small_less(k8(0), bottom), bound), d8, lengths_[1] + 2 * first);

      const V8 marked = hn::Max(bound, past_predictor);
      const V8 top_digits = add_if(hn::Eq(top, marked), top_on, top_on);
      const V8 bottom_digits = add_if(hn::Eq(bottom, marked), bottom_on, bottom_on);
      const V16 columns = hn::BitCast(d16, top_digits) + hn::BitCast(d16, bottom_digits) * k16(3);
      const V16 kind = hn::ShiftRight<8>(columns * k16(0x0109));

      Bundle bundle{context,
                    hn::ShiftRight<8>(hn::BitCast(d16, bound - predictor)) + k16(kPlainSymbols),
                    hn::Eq(context, k16(0)), nonzero(kind)};
      if (first < pitch)
        amend_first_row(bundle, small_less(quad, k16(int(pitch))), left_top, left_bottom);
      const M16 exists = hn::And(small_less(column, across), small_less(quad, k16(int(quads))));
      const V16 index = hn::IfThenElseZero(exists, bundle.context + kind);
      hn::Store(index, d16, indices_ + first);
      hn::Store(bundle.symbol, d16, symbols_ + first);
      hn::StoreMaskBits(d16, hn::And(exists, bundle.has_mel), bytes_of(mel_places_) + first / 8);
      hn::StoreMaskBits(d16, bundle.mel, bytes_of(mel_ones_) + first / 8);
      busy_[busy] = uint16_t(first);
      busy += any(nonzero(index)) ? 1 : 0;

      quad += k16(kBundle);
      column += step;
      column = hn::Min(column, column - k16(int(pitch)));
    }
    busy_count_ = busy;
  }

  static uint8_t* bytes_of(uint64_t* bits) { return reinterpret_cast<uint8_t*>(bits); }

  std::span<const uint16_t> busy() const { return {busy_, busy_count_}; }

  HWY_NOINLINE void choose_codewords() {
    constexpr size_t kSize = kCodebooks[1].entries.size();
    for (const size_t first : busy())
      lookup_each<kSize>(kCodebooks[1].entries.data(), indices_ + first, entries_ + first);
    for (size_t quad = 0; quad < pitch_; ++quad)
      entries_[quad] = kCodebooks[0].entries[indices_[quad]];
  }

  HWY_NOINLINE void write_mel(MelEncoder& stream) const {
    MelEncoder mel = stream;  // A copy stays in registers.
    for (size_t word = 0; 64 * word < quads_; ++word) {
      uint64_t places = mel_places_[word];
      for (uint64_t ones = mel_ones_[word] & places; ones != 0; ones &= ones - 1) {
        const uint64_t through = ones ^ (ones - 1);
        mel.put_zeros(uint32_t(hwy::PopCount(places & through)) - 1);
        mel.put_one();
        places &= ~through;
      }
      mel.put_zeros(uint32_t(hwy::PopCount(places)));
    }
    stream = mel;
  }

  // Also takes the bits that codewords imply off the samples' lengths.
  HWY_NOINLINE void write_vlc(BackwardWriter& stream) {
    static constexpr ByteTable kPrefixes =
        make_table(16, [](int i) { return symbol_code(i).prefix.bits; });
    static constexpr ByteTable kPrefixLengths =
        make_table(16, [](int i) { return symbol_code(i).prefix.length; });
    static constexpr ByteTable kSuffixes =
        make_table(16, [](int i) { return symbol_code(i).suffix.bits; });
    static constexpr ByteTable kSuffixLengths =
        make_table(16, [](int i) { return symbol_code(i).suffix.length; });
    BitPacker packer(plain_, kVlcOpening);
    for (const size_t first : busy()) {
      const V16 entry = hn::Load(d16, entries_ + first);
      const V16 symbol = hn::Load(d16, symbols_ + first);
      const V16 row = hn::Min(symbol, k16(kLastSymbol));
      const auto codewords =
          join_lanes<uint16_t>({hn::ShiftRight<kCodebookWordShift>(entry),
                                hn::ShiftRight<kCodebookLengthShift>(entry) & k16(7)});
      const auto prefixes =
          join_lanes<uint16_t>({lookup_small(kPrefixes, row), lookup_small(kPrefixLengths, row)});
      const auto suffixes = join_lanes<uint16_t>(
          {lookup_small(kSuffixes, row) + (symbol - row), lookup_small(kSuffixLengths, row)});
      packer.put(join_lanes(concatenate(concatenate(codewords, prefixes), suffixes)));

      const V16 known = (entry & k16(15)) * k16(0x41);  // Bits 2 and 3 go to the second byte.
      const auto shorten = [&](uint8_t* lengths, V16 bits) HWY_ATTR {
        hn::Store(hn::Load(d8, lengths) - hn::BitCast(d8, bits & k16(0x0101)), d8, lengths);
      };
      shorten(lengths_[0] + 2 * first, known);
      shorten(lengths_[1] + 2 * first, hn::ShiftRight<1>(known));
    }
    packer.finish(stream);
  }

  // 7.3.8, for the samples from `index` on, in lanes twice as wide as a word.
  template <class Word, class Wide = hwy::MakeWide<Word>>
  WL_INLINE Fields<Wide> sample_fields(size_t half, size_t index) {
    const Tag<Wide> d;
    const auto word =
        hn::PromoteTo(d, hn::Load(hn::Rebind<Word, Tag<Wide>>(), words<Word>(half) + index));
    const auto narrow =
        hn::PromoteTo(hn::Rebind<uint32_t, Tag<Wide>>(),
                      hn::Load(hn::Rebind<uint8_t, Tag<Wide>>(), lengths_[half] + index));
    Vec<Wide> lengths;
    if constexpr (sizeof(Wide) == 4) {
      lengths = narrow;
    } else {
      lengths = hn::PromoteTo(d, narrow);
    }
    const auto beyond = hn::Set(d, hwy::LimitsMax<Wide>()) << lengths;
    return {hn::AndNot(beyond, word - hn::Set(d, 2)), lengths};
  }

  // A lane holds four words: those of a quad, or else two of a column.
  template <class Word>
  WL_INLINE Fields<uint64_t> magsgn_fields(size_t index) {
    const auto columns = concatenate(sample_fields<Word>(0, index), sample_fields<Word>(1, index));
    if constexpr (sizeof(Word) == 2) {
      return join_lanes(columns);
    } else {
      return columns;
    }
  }

  template <class Word>
  HWY_NOINLINE void write_magsgn(ForwardWriter& stream) {
    BitPacker packer(plain_);
    for (const size_t first : busy()) {
      for (size_t i = 2 * first; i < 2 * (first + kBundle); i += kLanes<Word>)
        packer.put(magsgn_fields<Word>(i), magsgn_fields<Word>(i + kLanes<Word> / 2));
    }
    packer.finish(stream);
  }

  alignas(64) uint32_t words_[2][kHalf];  ///< 2 * magnitude + sign, as `Word`s.
  alignas(64) uint8_t exponents_[2][kAbove + kHalf];
  alignas(64) uint8_t lengths_[2][kHalf];     ///< Of each sample's MagSgn bits.
  alignas(64) uint16_t indices_[kMostQuads];  ///< Into a codebook,
  alignas(64) uint16_t entries_[kMostQuads];  ///< and what it has there.
  alignas(64) uint16_t symbols_[kMostQuads];
  alignas(64) uint64_t plain_[2 * kMostQuads + 4 * kLanes<uint64_t>];
  uint64_t mel_places_[kMostQuads / 64 + 1];  ///< A bit for each quad that has a MEL symbol.
  uint64_t mel_ones_[kMostQuads / 64 + 1];
  uint16_t busy_[kMostQuads / kBundle];  ///< The first quad of each bundle that has any codeword.
  size_t busy_count_ = 0;
  size_t across_ = 0;  ///< Quads in a row,
  size_t pitch_ = 0;   ///< the same with padding,
  size_t quads_ = 0;   ///< and those of all rows.
};

}  // namespace wavelane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
