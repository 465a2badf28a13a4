// Converts a decoded picture to 8-bit sRGB or grey, for display.
#pragma once

#include <memory>
#include <span>

#include "wavelane/options.hpp"

namespace wavelane {

/// Whether `picture` is anything but 8-bit sRGB already. Throws if it cannot be converted.
bool needs_srgb_step(const Shape& picture, const Info& info);

/// The channels after conversion: one or three colours, and then the picture's other channels.
Shape srgb_shape(const Shape& picture);

/// It borrows its arguments. Any threads may convert at once.
class SrgbConverter {
 public:
  SrgbConverter(const Shape& shape, std::span<const uint32_t> selected);
  ~SrgbConverter();

  /// Stores the converted channel `selected[i]` of some rows in plane i of `out`.
  void convert(const ImageView& rows, const ImageView& out) const;

 private:
  class Runs;

  std::unique_ptr<const Runs> runs_;
  std::span<const uint32_t> selected_;
};

}  // namespace wavelane
