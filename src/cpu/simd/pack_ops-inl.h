// The operations that packing bits needs, and that Highway 1.0.3 lacks or does slowly.
#if defined(WAVELANE_PACK_OPS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WAVELANE_PACK_OPS_INL_H
#undef WAVELANE_PACK_OPS_INL_H
#else
#define WAVELANE_PACK_OPS_INL_H
#endif

#include <bit>

#include "coding/ht_refine_encoder.hpp"
#include "cpu/simd/ops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavelane::HWY_NAMESPACE {

WL_INLINE Vec<uint64_t> k64(uint64_t value) { return hn::Set(Tag<uint64_t>(), value); }

/// Loads a vector of unsigned lanes from narrower ones.
template <class Wide, class Narrow>
WL_INLINE Vec<Wide> load_as(const Narrow* from) {
  const auto narrow = hn::LoadU(hn::Rebind<Narrow, Tag<Wide>>(), from);
  if constexpr (sizeof(Wide) == 8 && sizeof(Narrow) < 4) {
    return hn::PromoteTo(Tag<Wide>(), hn::PromoteTo(hn::Rebind<uint32_t, Tag<Wide>>(), narrow));
  } else {
    return hn::PromoteTo(Tag<Wide>(), narrow);
  }
}

/// Stores unsigned lanes, which fit `Narrow`.
template <class Narrow, class V>
WL_INLINE void store_as(V v, Narrow* to) {
  const hn::Rebind<Narrow, hn::DFromV<V>> d;
  if constexpr (sizeof(Narrow) == sizeof(hn::TFromV<V>)) {
    hn::StoreU(v, d, to);
  } else if constexpr (WAVELANE_AVX512) {
    hn::StoreU(truncate<Narrow>(v), d, to);
  } else {
    hn::StoreU(hn::DemoteTo(d, hn::BitCast(hn::RebindToSigned<hn::DFromV<V>>(), v)), d, to);
  }
}

/// Each lane by its own count.
template <class V>
WL_INLINE V shift_left(V v, V count) {
  if constexpr (sizeof(hn::TFromV<V>) == 2 && !WAVELANE_AVX512) {
    return LaneShift(count)(v);
  } else {
    return v << count;
  }
}

/// The bit width of each lane of `parts`, as a byte. With `kBelow` bits more, unless it is zero.
template <class T, int kBelow = 0>
WL_INLINE V8 bit_widths(const Vec<T> (&parts)[sizeof(T)]) {
  if constexpr (sizeof(T) == 1) {
    static constexpr ByteTable kLow =
        make_table(16, [](unsigned i) { return i == 0 ? 0 : kBelow + std::bit_width(i); });
    static constexpr ByteTable kHigh =
        make_table(16, [](unsigned i) { return i == 0 ? 0 : kBelow + 4 + std::bit_width(i); });
    return hn::Max(lookup<16>(kLow, parts[0] & k8(15)),
                   lookup<16>(kHigh, hn::ShiftRight<4>(parts[0])));
  } else {
    using Half = hwy::UnsignedFromSize<sizeof(T) / 2>;
    const Tag<Half> d;
    Vec<Half> low[sizeof(Half)];
    Vec<Half> high[sizeof(Half)];
#pragma GCC unroll 2
    for (size_t i = 0; i < sizeof(Half); ++i) {
      low[i] = hn::ConcatEven(d, hn::BitCast(d, parts[2 * i + 1]), hn::BitCast(d, parts[2 * i]));
      high[i] = hn::ConcatOdd(d, hn::BitCast(d, parts[2 * i + 1]), hn::BitCast(d, parts[2 * i]));
    }
    return hn::Max(bit_widths<Half, kBelow>(low),
                   bit_widths<Half, kBelow + 8 * sizeof(Half)>(high));
  }
}

/// Each lane plus all those before it.
WL_INLINE Vec<uint64_t> prefix_sums(Vec<uint64_t> v) {
  v += shift_in_lane(k64(0), v);
  if constexpr (kLanes < uint64_t >> 2) v += shift_in_block(k64(0), v);
  if constexpr (kLanes < uint64_t >> 4) v += hn::ConcatLowerLower(Tag<uint64_t>(), v, k64(0));
  return v;
}

WL_INLINE Vec<uint64_t> broadcast_last(Vec<uint64_t> v) {
#if WAVELANE_AVX512
  return {_mm512_permutexvar_epi64(k64(7).raw, v.raw)};
#elif HWY_TARGET == HWY_AVX2
  return {_mm256_permute4x64_epi64(v.raw, 0xFF)};
#else
  return hn::Broadcast<1>(v);
#endif
}

/// Stores a whole vector that begins with the marked lanes, and returns their number. Highway's own
/// goes straight to memory, which is slow on Zen 4, or has GCC copy a table at every call.
WL_INLINE size_t store_marked(Vec<uint64_t> v, hn::Mask<Tag<uint64_t>> marks, uint64_t* to) {
  const Tag<uint64_t> d;
#if WAVELANE_AVX512
  v.raw = _mm512_mask_compress_epi64(v.raw, marks.raw, v.raw);
#elif HWY_TARGET == HWY_AVX2
  alignas(32) static constexpr auto kOrders = [] {
    std::array<std::array<uint32_t, 8>, 16> orders{};
    for (uint32_t bits = 0; bits < 16; ++bits) {
      for (uint32_t word = 0, kept = 0; word < 8; ++word) {
        if ((bits >> word / 2 & 1) != 0) orders[bits][kept++] = word;
      }
    }
    return orders;
  }();
  const auto bits = uint32_t(_mm256_movemask_pd(_mm256_castsi256_pd(marks.raw)));
  v.raw = _mm256_permutevar8x32_epi32(v.raw, hn::Load(d32, kOrders[bits].data()).raw);
#else
  const auto first_marked = hn::MaskFromVec(hn::Broadcast<0>(hn::VecFromMask(d, marks)));
  v = hn::IfThenElse(first_marked, v, broadcast_last(v));
#endif
  hn::StoreU(v, d, to);
  return hn::CountTrue(d, marks);
}

/// Swaps the bytes of each 16-bit lane.
WL_INLINE V8 swap_pairs(V8 v) {
  static constexpr ByteTable kOrder = make_table(16, [](int i) { return i ^ 1; });
  return hn::TableLookupBytes(v, hn::LoadDup128(d8, kOrder.entries.data()));
}

#if WAVELANE_AVX512
template <size_t kSize>
WL_INLINE V16 lookup_any(const uint16_t* table, V16 index) {
  constexpr size_t kFirst = std::bit_floor(kSize);
  if constexpr (kFirst == kSize) {
    return lookup_large<kSize>(table, index);
  } else {
    return hn::IfThenElse(hn::TestBit(index, k16(kFirst)),
                          lookup_any<kSize - kFirst>(table + kFirst, index),
                          lookup_large<kFirst>(table, index));
  }
}
#endif

/// Looks a vector's worth of indices up in an aligned table of `kSize`, a multiple of 64.
template <size_t kSize>
WL_INLINE void lookup_each(const uint16_t* table, const uint16_t* indices, uint16_t* to) {
#if WAVELANE_AVX512
  hn::Store(lookup_any<kSize>(table, hn::Load(d16, indices)), d16, to);
#else
  // Quicker than a gather.
#pragma GCC unroll 16
  for (size_t i = 0; i < kLanes<uint16_t>; ++i) to[i] = table[indices[i]];
#endif
}

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
struct QuickPick {
  BitField operator()(uint32_t bits, uint32_t mask) const {
    return {_pext_u32(bits, mask), __builtin_popcount(mask)};
  }
};
#else
using QuickPick = PlainPick;
#endif

}  // namespace wavelane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
