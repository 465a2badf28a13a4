// Relates pixels to the reference grid. They differ if every component skips grid points.
#pragma once

#include <numeric>

#include "base/fail.hpp"
#include "codestream/image_size.hpp"
#include "wavelane/info.hpp"

namespace wavelane {

struct PixelGrid {
  PixelGrid() = default;
  explicit PixelGrid(const ImageSize& size) {
    for (const Component& component : size.components) {
      step_x = std::gcd(step_x, component.step_x);
      step_y = std::gcd(step_y, component.step_y);
    }
    pixels = size.area.subsampled(step_x, step_y);
  }

  /// The grid points of a region, which must lie within the image. `what` names it in the error.
  Rect points(const Region& region, std::string_view what) const {
    const auto [x, y, width, height] = region;
    if (int64_t{x} + width > pixels.width() || int64_t{y} + height > pixels.height()) {
      fail(ErrorKind::invalid, what, " ", x, ",", y, ",", width, ",", height,
           " is not within the image, which is ", pixels.width(), "x", pixels.height());
    }
    const int64_t left = pixels.x0 + x;
    const int64_t top = pixels.y0 + y;
    return {left * step_x, top * step_y, (left + width) * step_x, (top + height) * step_y};
  }

  int64_t step_x = 0;  ///< The finest step that all components share.
  int64_t step_y = 0;
  Rect pixels;  ///< Of the whole image.
};

}  // namespace wavelane
