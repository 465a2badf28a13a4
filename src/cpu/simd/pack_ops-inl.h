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

/// Stores a whole vector that begins with the marked lanes, and returns their number.
WL_INLINE size_t store_marked(Vec<uint64_t> v, hn::Mask<Tag<uint64_t>> marks, uint64_t* to) {
  const Tag<uint64_t> d;
#if WAVELANE_AVX512
  // Highway compresses straight to memory, which takes Zen 4 a hundred cycles.
  hn::StoreU(Vec<uint64_t>{_mm512_mask_compress_epi64(v.raw, marks.raw, v.raw)}, d, to);
  return hn::CountTrue(d, marks);
#else
  return hn::CompressStore(v, marks, d, to);
#endif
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
