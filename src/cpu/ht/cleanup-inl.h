// Writes the three streams of an HT block's cleanup pass, in vectors.
#if defined(WAVELANE_CLEANUP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WAVELANE_CLEANUP_INL_H
#undef WAVELANE_CLEANUP_INL_H
#else
#define WAVELANE_CLEANUP_INL_H
#endif

#include "cpu/ht/bit_packer-inl.h"
#include "cpu/ht/quad_rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavelane::HWY_NAMESPACE {

class Cleanup {
 public:
  /// The types are those of `QuadRows::fill`.
  template <class Lane, class Word>
  void run(const BlockInput& block, int shift, CleanupStreams& streams) {
    rows_.fill<Lane, Word>(block, shift);
    choose_codewords();
    write_mel(streams.mel);
    write_vlc(streams.vlc);
    write_magsgn<Word>(streams.magsgn);
  }

  /// Holds any stream before it is stuffed.
  uint64_t* plain_room() { return plain_; }

 private:
  /// Symbols from this one up differ only in their suffix. Words of 32 bits need no extension.
  static constexpr int kLastResidualSymbol = kResidualBias + 5;

  static constexpr ResidualCode symbol_code(int symbol) {
    if (symbol >= kResidualBias) return residual_code(symbol - kResidualBias);
    return {{symbol == 2 ? 1U : 0U, symbol > 0 ? 1 : 0}, {}, {}};
  }

  HWY_NOINLINE void choose_codewords() {
    constexpr size_t kSize = kCodebooks[1].entries.size();
    for (const size_t first : rows_.busy())
      lookup_each<kSize>(kCodebooks[1].entries.data(), rows_.indices + first, entries_ + first);
    for (size_t quad = 0; quad < rows_.row_quads; ++quad)
      entries_[quad] = kCodebooks[0].entries[rows_.indices[quad]];
  }

  HWY_NOINLINE void write_mel(MelEncoder& stream) const {
    MelEncoder mel = stream;  // A copy stays in registers.
    for (size_t word = 0; 64 * word < rows_.count; ++word) {
      uint64_t places = rows_.mel_places[word];
      for (uint64_t ones = rows_.mel_ones[word] & places; ones != 0; ones &= ones - 1) {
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
    for (const size_t first : rows_.busy()) {
      const V16 entry = hn::Load(d16, entries_ + first);
      const V16 symbol = hn::Load(d16, rows_.symbols + first);
      const V16 row = hn::Min(symbol, k16(kLastResidualSymbol));
      const auto codewords =
          join_lanes<uint16_t>({hn::ShiftRight<kCodebookWordShift>(entry),
                                hn::ShiftRight<kCodebookLengthShift>(entry) & k16(7)});
      const auto prefixes =
          join_lanes<uint16_t>({lookup_small(kPrefixes, row), lookup_small(kPrefixLengths, row)});
      const auto suffixes = join_lanes<uint16_t>(
          {lookup_small(kSuffixes, row) + (symbol - row), lookup_small(kSuffixLengths, row)});
      packer.put(join_fully(concatenate(concatenate(codewords, prefixes), suffixes)));

      const V16 known = (entry & k16(15)) * k16(0x41);  // Bits 2 and 3 go to the second byte.
      const auto shorten = [&](uint8_t* lengths, V16 bits) HWY_ATTR {
        hn::Store(hn::Load(d8, lengths) - hn::BitCast(d8, bits & k16(0x0101)), d8, lengths);
      };
      shorten(rows_.lengths[0] + 2 * first, known);
      shorten(rows_.lengths[1] + 2 * first, hn::ShiftRight<1>(known));
    }
    packer.finish(stream);
  }

  // 7.3.8, for the samples from `index` on, in lanes twice as wide as a word.
  template <class Word, class Wide = hwy::MakeWide<Word>>
  WL_INLINE Fields<Wide> sample_fields(size_t half, size_t index) {
    const Tag<Wide> d;
    const Vec<Wide> lengths = load_as<Wide>(rows_.lengths[half] + index);
    const Vec<Wide> beyond = shift_left(hn::Set(d, hwy::LimitsMax<Wide>()), lengths);
    return {hn::AndNot(beyond, load_as<Wide>(rows_.words<Word>(half) + index) - hn::Set(d, 2)),
            lengths};
  }

  template <class Word>
  WL_INLINE Fields<uint64_t> magsgn_fields(size_t index) {
    return join_fully(concatenate(sample_fields<Word>(0, index), sample_fields<Word>(1, index)));
  }

  template <class Word>
  HWY_NOINLINE void write_magsgn(ForwardWriter& stream) {
    BitPacker packer(plain_);
    for (const size_t first : rows_.busy()) {
      for (size_t i = 2 * first; i < 2 * (first + kBundle); i += kLanes<Word>)
        packer.put(magsgn_fields<Word>(i), magsgn_fields<Word>(i + kLanes<Word> / 2));
    }
    packer.finish(stream);
  }

  QuadRows rows_;
  alignas(64) uint16_t entries_[kMostQuads];  ///< Each quad's, from a codebook.
  alignas(64) uint64_t plain_[2 * kMostQuads + 4 * kLanes<uint64_t>];
};

}  // namespace wavelane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
