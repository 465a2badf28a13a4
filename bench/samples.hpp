// Moves and compares samples, whatever their type and layout.
#pragma once

#include <cstdint>

#include "wavelane/wavelane.hpp"

namespace wavelane::bench {

/// Samples in all channels.
uint64_t sample_count(const Shape& shape);

/// Room for `shape`, one plane after another, in samples of `type`.
Picture planar_picture(Shape shape, SampleType type);

/// Describes a plane that a peer owns. `stride` counts samples.
Plane borrowed_plane(void* data, SampleType type, uint32_t width, uint32_t height, size_t stride);

/// Copies row `y` of `plane` to `row`.
void load_row(const Plane& plane, uint32_t y, int32_t* row);
/// Copies `row` to row `y` of `plane`, whose samples are adjacent.
void store_row(const int32_t* row, const Plane& plane, uint32_t y);

/// Whether `actual` is `expected`: exactly if `exact`, else to within the 9/7 wavelet's rounding.
bool same_pixels(const ImageView& actual, const Picture& expected, bool exact);

}  // namespace wavelane::bench
