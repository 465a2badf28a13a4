// Reads samples from a surface.
#pragma once

#include "gpu/kernels/dialect.hpp"
#include "gpu/kernels/items.hpp"

namespace wavelane::gpu {

WL_KERNEL_FN void convert(int64_t stored, float scale, WL_THREAD float& value) {
  value = float(stored) * scale;
}
WL_KERNEL_FN void convert(int32_t stored, float scale, WL_THREAD float& value) {
  value = float(stored) * scale;
}
WL_KERNEL_FN void convert(float stored, float scale, WL_THREAD float& value) {
  value = stored * scale;
}

template <class Stored, class T>
WL_KERNEL_FN void convert(Stored stored, float /*scale*/, WL_THREAD T& value) {
  value = T(stored);
}

/// The sample at a place, which may be negative or otherwise outside the surface.
template <class T>
WL_KERNEL_FN T load(WL_THREAD const Launch& launch, WL_DEVICE const Surface& surface, int64_t x,
                    int64_t y) {
  const Box box = surface.box;
  T value = 0;
  if (x < box.x0 || x >= box.x1 || y < box.y0 || y >= box.y1) return value;
  const uint64_t index = uint64_t(uint32_t(y - box.y0)) * surface.stride + uint32_t(x - box.x0);
  if (surface.storage == kInt32) {
    convert(launch.at<const int32_t>(surface.buffer, surface.offset)[index], surface.scale, value);
  } else if (surface.storage == kFloat) {
    convert(launch.at<const float>(surface.buffer, surface.offset)[index], surface.scale, value);
  } else {
    convert(launch.at<const int64_t>(surface.buffer, surface.offset)[index], surface.scale, value);
  }
  return value;
}

}  // namespace wavelane::gpu
