// Byte masks as integers, and the removal of zero bytes.
#if defined(WAVELANE_COMPRESS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WAVELANE_COMPRESS_INL_H
#undef WAVELANE_COMPRESS_INL_H
#else
#define WAVELANE_COMPRESS_INL_H
#endif

#include <bit>
#include <cstring>

#include "cpu/simd/ops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavelane::HWY_NAMESPACE {

/// Bit i is lane i.
WL_INLINE uint64_t bits_of(M8 mask) {
  uint64_t bits = 0;
  hn::StoreMaskBits(d8, mask, reinterpret_cast<uint8_t*>(&bits));
  return bits;
}

WL_INLINE M8 mask_of(uint64_t bits) {
  return hn::LoadMaskBits(d8, reinterpret_cast<const uint8_t*>(&bits));
}

/// Stores the bytes of `v` that are not zero, in order, and returns where they end. It may write a
/// whole vector.
WL_INLINE uint8_t* store_nonzero(V8 v, uint8_t* to) {
  const uint64_t kept = bits_of(nonzero(v));
#if WAVELANE_VBMI2
  hn::StoreU(V8{_mm512_maskz_compress_epi8(kept, v.raw)}, d8, to);
  return to + std::popcount(kept);
#else
  alignas(64) static constexpr auto kOrders = [] {
    std::array<std::array<uint8_t, 8>, 256> orders{};
    for (size_t mask = 0; mask < orders.size(); ++mask) {
      for (uint8_t lane = 0, count = 0; lane < 8; ++lane) {
        if ((mask >> lane & 1) != 0) orders[mask][count++] = lane;
      }
    }
    return orders;
  }();
  const hn::FixedTag<uint8_t, 8> eight;
  alignas(64) uint8_t bytes[kLanes<uint8_t>];
  hn::Store(v, d8, bytes);
#pragma GCC unroll 8
  for (size_t first = 0; first < kLanes<uint8_t>; first += 8) {
    const auto mask = uint8_t(kept >> first);
    hn::StoreU(
        hn::TableLookupBytes(hn::Load(eight, bytes + first), hn::Load(eight, kOrders[mask].data())),
        eight, to);
    to += std::popcount(mask);
  }
  return to;
#endif
}

/// The same for `v[0][0], v[1][0], .., v[0][1], ..`.
template <size_t kCount>
WL_INLINE uint8_t* store_nonzero(const V8 (&v)[kCount], uint8_t* to) {
  alignas(64) uint8_t bytes[kCount * kLanes<uint8_t>];
  if constexpr (kCount == 2) hn::StoreInterleaved2(v[0], v[1], d8, bytes);
  if constexpr (kCount == 4) hn::StoreInterleaved4(v[0], v[1], v[2], v[3], d8, bytes);
#pragma GCC unroll 4
  for (size_t i = 0; i < kCount; ++i)
    to = store_nonzero(hn::Load(d8, bytes + i * kLanes<uint8_t>), to);
  return to;
}

}  // namespace wavelane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
