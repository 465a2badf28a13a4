// Converts a decoded picture to 8-bit sRGB or grey, for display.
#pragma once

#include <span>

#include "wavelane/options.hpp"

namespace wavelane {

/// Whether `picture` is anything but 8-bit sRGB already. Throws if it cannot be converted.
bool needs_srgb_step(const Shape& picture, const Info& info);

/// The channels after conversion: one or three colours, and then the picture's other channels.
Shape srgb_shape(const Shape& picture);

/// Stores the converted channel `selected[i]` of `picture` in plane i of `out`.
void convert_to_srgb(const Shape& shape, const ImageView& picture,
                     std::span<const uint32_t> selected, const ImageView& out, int threads);

}  // namespace wavelane
