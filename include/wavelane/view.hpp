// Describes samples in memory: one type for planar, interleaved and strided buffers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "wavelane/export.h"

namespace wavelane {

/// Samples are in the machine's byte order.
enum class SampleType { u8, i8, u16, i16, u32, i32, u64, i64, f32 };

WAVELANE_API std::string_view name(SampleType type);

/// Bytes in one sample.
constexpr size_t size_of(SampleType type) {
  return type == SampleType::f32 ? 4 : size_t{1} << (static_cast<int>(type) / 2);
}

constexpr bool is_signed(SampleType type) {
  return type == SampleType::f32 || static_cast<int>(type) % 2 == 1;
}

/// The narrowest integer type for samples of `precision` bits, sign included.
constexpr SampleType integer_type(int precision, bool with_sign) {
  const int size_class = precision <= 8 ? 0 : precision <= 16 ? 1 : precision <= 32 ? 2 : 3;
  return static_cast<SampleType>(2 * size_class + (with_sign ? 1 : 0));
}

/// Calls `action` with a zero of the C++ type that `type` stands for.
template <class Action>
decltype(auto) visit(SampleType type, Action&& action) {
  switch (type) {
    case SampleType::u8: return action(uint8_t{});
    case SampleType::i8: return action(int8_t{});
    case SampleType::u16: return action(uint16_t{});
    case SampleType::i16: return action(int16_t{});
    case SampleType::u32: return action(uint32_t{});
    case SampleType::i32: return action(int32_t{});
    case SampleType::u64: return action(uint64_t{});
    case SampleType::i64: return action(int64_t{});
    case SampleType::f32: break;
  }
  return action(float{});
}

/// One channel in memory. `data` and both strides are multiples of the sample size.
struct Plane {
  void* data = nullptr;  ///< The top left sample.
  SampleType type = SampleType::u8;
  uint32_t width = 0;
  uint32_t height = 0;
  ptrdiff_t sample_stride = 0;  ///< Bytes from a sample to the one on its right.
  ptrdiff_t row_stride = 0;     ///< Bytes from a sample to the one below; negative for bottom-up.

  std::byte* at(ptrdiff_t x, ptrdiff_t y) const {
    return static_cast<std::byte*>(data) + y * row_stride + x * sample_stride;
  }

  /// One sample, whatever the plane's type. For spot checks; loops should use `at`.
  double value(ptrdiff_t x, ptrdiff_t y) const {
    return visit(type, [&]<class T>(T) { return double(*reinterpret_cast<const T*>(at(x, y))); });
  }
};

/// One plane for each channel. It owns no samples.
struct ImageView {
  std::vector<Plane> planes;
};

}  // namespace wavelane
