// Copies stored coefficients into a line of the wavelet's samples.
#if defined(WAVELANE_CONVERT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WAVELANE_CONVERT_INL_H
#undef WAVELANE_CONVERT_INL_H
#else
#define WAVELANE_CONVERT_INL_H
#endif

#include <type_traits>

#include "cpu/simd/ops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavelane::HWY_NAMESPACE {

/// Converts `count` samples, and dequantises them if they become floats. It may read, and write
/// back unchanged, up to a vector past the ends.
template <class From, class T>
WL_INLINE void convert_run(const From* from, size_t count, float scale, T* to) {
  if constexpr (sizeof(From) == 8 || sizeof(T) == 8) {
    for (size_t x = 0; x < count; ++x)
      to[x] = std::is_integral_v<T> ? T(from[x]) : T(float(from[x]) * scale);
  } else {
    const Tag<std::conditional_t<(sizeof(From) > sizeof(T)), From, T>> widest;
    const hn::Rebind<T, decltype(widest)> d;
    const auto load = [&](size_t x) HWY_ATTR {
      const auto stored = hn::LoadU(hn::Rebind<From, decltype(d)>(), from + x);
      if constexpr (std::is_same_v<From, float>) {
        return stored * hn::Set(d, scale);
      } else if constexpr (std::is_same_v<T, float> && sizeof(From) <= 2) {
        return hn::ConvertTo(d, hn::PromoteTo(Tag<int32_t>(), stored)) * hn::Set(d, scale);
      } else if constexpr (std::is_same_v<T, float>) {
        return hn::ConvertTo(d, stored) * hn::Set(d, scale);
      } else if constexpr (sizeof(From) < sizeof(T)) {
        return hn::PromoteTo(d, stored);
      } else if constexpr (sizeof(From) > sizeof(T)) {
        return hn::DemoteTo(d, stored);
      } else {
        return stored;
      }
    };
    size_t x = 0;
    for (; x + hn::Lanes(d) <= count; x += hn::Lanes(d)) hn::StoreU(load(x), d, to + x);
    if (x < count) {
      hn::StoreU(hn::IfThenElse(hn::FirstN(d, count - x), load(x), hn::LoadU(d, to + x)), d,
                 to + x);
    }
  }
}

}  // namespace wavelane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
