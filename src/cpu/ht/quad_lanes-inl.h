// The MEL and VLC streams of an HT block in each 16-bit lane, decoded into quads (T.814 7.3.3 to
// 7.3.6). This is the serial half of the cleanup pass; `coding/ht_quads.hpp` has the formats.
//
// Both streams are read from the top bit down, so the VLC stream's bits are stored reversed.
#if defined(WAVELANE_QUAD_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WAVELANE_QUAD_LANES_INL_H
#undef WAVELANE_QUAD_LANES_INL_H
#else
#define WAVELANE_QUAD_LANES_INL_H
#endif

#include "coding/ht_vlc_lookup.hpp"
#include "cpu/simd/lane_bits-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavelane::HWY_NAMESPACE {

class MelLanes {
 public:
  WL_INLINE explicit MelLanes(LaneFeed& feed) : bits_(feed, 16), state_(k16(0)), run_(k16(0)) {
    renew();
  }

  /// Takes a symbol in each active lane, and returns the lanes where it is 0.
  WL_INLINE M16 take_zeros(M16 active) {
    const M16 zeros = hn::AndNot(hn::Eq(run_, k16(1)), active);
    if (any(active)) {
      run_ = hn::SaturatedSub(run_, hn::IfThenElseZero(active, k16(2)));
      renew();
    }
    return zeros;
  }

 private:
  // Reads the next run as soon as one ends, which keeps the work off the path to the next quad.
  WL_INLINE void renew() {
    static constexpr ByteTable kExponents = make_table(kLastMelState + 1, mel_exponent);
    const M16 spent = hn::Eq(run_, k16(0));
    const M16 whole = top_bit(bits_.head);
    const V16 exponent = lookup_small(kExponents, state_);
    const LaneShift shift(exponent);
    const V16 partial = shift(k16(0), bits_.head + bits_.head);
    run_ = hn::IfThenElse(spent, hn::IfThenElse(whole, shift(k16(2)), partial + partial + k16(1)),
                          run_);
    const V16 next = hn::IfThenElse(whole, hn::Min(state_ + k16(1), k16(kLastMelState)),
                                    hn::SaturatedSub(state_, k16(1)));
    state_ = hn::IfThenElse(spent, next, state_);
    bits_.advance(hn::IfThenElseZero(spent, hn::IfThenZeroElse(whole, exponent) + k16(1)));
  }

  LaneBits bits_;
  V16 state_;
  V16 run_;  ///< Twice the zeros that are left, plus 1 if a one follows them.
};

class QuadLanes {
 public:
  WL_INLINE QuadLanes(LaneFeed& mel, LaneFeed& vlc) : mel_(mel), vlc_(vlc, 16) {
    vlc_.advance(k16(4));  // The rest of Scup.
  }

  /// Decodes a row of `count` quads, an even number, of which each lane has its own `widths`.
  /// `rho` holds the row above's patterns, with one zero after them, and takes this row's.
  template <bool kFirstRow>
  HWY_NOINLINE void decode_row(size_t count, V16 widths, V16* rho, V16* quads) {
    QuadLanes lanes = *this;
    V16 left = k16(0);
    V16 above_left = k16(0);
    for (size_t x = 0; x < count; x += 2) {
      V16 entries[2];
      V16 window = lanes.vlc_.head;
      V16 used = k16(0);
#pragma GCC unroll 2
      for (size_t i = 0; i < 2; ++i) {
        const V16 above = rho[x + i];
        const V16 context = kFirstRow ? first_row_context(left)
                                      : context_of(left, above_left, above, rho[x + i + 1]);
        const M16 present = small_less(k16(int(x + i)), widths);
        const M16 empty = lanes.mel_.take_zeros(hn::And(present, hn::Eq(context, k16(0))));
        const V16 entry =
            lookup_large<kVlcLookupSize>(kLookup.entries.data() + (kFirstRow ? 0 : kVlcLookupSize),
                                         context | hn::ShiftRight<9>(window));
        entries[i] = hn::IfThenElseZero(hn::AndNot(empty, present), entry);
        const V16 length = hn::ShiftRight<kEntryLengthShift>(entries[i]);
        window = LaneShift(length)(window);
        used += length;
        above_left = above;
        rho[x + i] = left = entries[i];
      }
      lanes.vlc_.advance(used);
      quads[x] = entries[0] & k16(255);
      quads[x + 1] = entries[1] & k16(255);
      if (any(hn::TestBit(entries[0] | entries[1], k16(kEntryOffset)))) {
        lanes.add_residuals<kFirstRow>(entries, quads + x);
      }
    }
    *this = lanes;
  }

 private:
  struct alignas(64) Lookup {
    VlcLookup entries;
    uint16_t spare;
  };
  static constexpr Lookup kLookup{make_vlc_lookup(true), 0};

  /// Bits of an entry's rho.
  static constexpr int rho_bits(int bits) { return bits << kEntryRhoShift; }

  // Contexts are returned in their place in the lookup's index, from bit 7 up.
  WL_INLINE static V16 first_row_context(V16 left) {
    return hn::ShiftRight<kEntryRhoShift - 6>(
        hn::OrAnd(left & k16(rho_bits(14)), left + left, k16(rho_bits(2))));
  }

  WL_INLINE static V16 context_of(V16 left, V16 above_left, V16 above, V16 above_right) {
    // Each of these has the two samples of the row above in rho's bit 1.
    const V16 near = hn::ShiftRight<2>(above_left) | above;
    const V16 far = hn::ShiftRight<2>(above) | above_right;
    const V16 from_above = hn::OrAnd(far & k16(rho_bits(2)), hn::ShiftRight<2>(near), k16(1 << 7));
    return add_if(has_any(left, k16(rho_bits(12))), from_above, k16(2 << 7));
  }

  // A residual's code is looked up by 8 + its first three bits; 0 stands for no residual, and 1 and
  // 2 for the one-bit code of 7.3.6. An extension would give a magnitude too deep for these lanes,
  // so it is not read: its suffix alone marks the block as damaged.
  template <bool kFirstRow>
  WL_INLINE void add_residuals(const V16 (&entries)[2], V16* quads) {
    static constexpr ByteTable kLength = {{0, 1, 1, 0, 0, 0, 0, 0, 3, 3, 2, 2, 1, 1, 1, 1}};
    static constexpr ByteTable kPrefix = {{0, 1, 2, 0, 0, 0, 0, 0, 5, 3, 2, 2, 1, 1, 1, 1}};
    static constexpr ByteTable kSuffixLength = {{0, 0, 0, 0, 0, 0, 0, 0, 5, 1}};
    static constexpr ByteTable kSuffixMask = {{0, 0, 0, 0, 0, 0, 0, 0, 31, 1}};
    static constexpr ByteTable kReversed = make_table(16, [](int i) { return reverse_bits(i, 4); });

    const M16 has_first = hn::TestBit(entries[0], k16(kEntryOffset));
    const M16 has_second = hn::TestBit(entries[1], k16(kEntryOffset));
    V16 codes[2];
    codes[0] = hn::IfThenElseZero(has_first, hn::ShiftRight<13>(vlc_.head) | k16(8));
    const V16 first_length = lookup_small(kLength, codes[0]);
    const V16 after_first = LaneShift(first_length)(vlc_.head);
    codes[1] = hn::IfThenElseZero(has_second, hn::ShiftRight<13>(after_first) | k16(8));
    V16 bias = k16(0);
    if constexpr (kFirstRow) {
      const M16 both = hn::And(has_first, has_second);
      const M16 small = mel_.take_zeros(both);
      bias = hn::IfThenElseZero(hn::AndNot(small, both), k16(2));
      codes[1] = hn::IfThenElse(hn::And(small, hn::Eq(first_length, k16(3))),
                                hn::ShiftRight<15>(after_first) + k16(1), codes[1]);
    }
    vlc_.advance(first_length + lookup_small(kLength, codes[1]));

    V16 window = vlc_.head;
    V16 used = k16(0);
#pragma GCC unroll 2
    for (size_t i = 0; i < 2; ++i) {
      const V16 five_bits = hn::OrAnd(lookup_small(kReversed, hn::ShiftRight<12>(window)),
                                      hn::ShiftRight<7>(window), k16(16));
      const V16 suffix = five_bits & lookup_small(kSuffixMask, codes[i]);
      quads[i] |= hn::ShiftLeft<8>(bias + lookup_small(kPrefix, codes[i]) + suffix);
      const V16 length = lookup_small(kSuffixLength, codes[i]);
      window = LaneShift(length)(window);
      used += length;
    }
    vlc_.advance(used);
  }

  MelLanes mel_;
  LaneBits vlc_;
};

}  // namespace wavelane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
