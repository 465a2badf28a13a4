// Moves and compares samples, whatever their type and layout.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "wavelane/wavelane.hpp"

namespace wavelane::bench {

/// Samples in all channels.
uint64_t sample_count(const Shape& shape);

/// The size that ratios refer to: all samples at their declared depths.
double raw_bytes(const Shape& shape);

/// Room for `shape`, one plane after another, in samples of `type`.
Picture planar_picture(Shape shape, SampleType type);

/// Describes a plane that a peer owns. `stride` counts samples.
Plane borrowed_plane(void* data, SampleType type, uint32_t width, uint32_t height, size_t stride);

/// Copies row `y` of `plane` to `row`.
void load_row(const Plane& plane, uint32_t y, int32_t* row);
/// Copies `row` to row `y` of `plane`.
void store_row(const int32_t* row, const Plane& plane, uint32_t y);

/// Copies planes to others of the same sizes.
void copy_samples(const ImageView& from, const ImageView& to);

/// Whether `actual` is `expected`: exactly if `exact`, else to within the 9/7 wavelet's rounding.
bool same_pixels(const ImageView& actual, const Picture& expected, bool exact);

/// What Wavelane decodes from a codestream on one CPU thread, when it is first needed.
class Reference {
 public:
  /// Borrows `bytes`.
  explicit Reference(std::span<const uint8_t> bytes) : image_(Image::open(bytes)) {}

  const Info& info() const { return image_.info(); }
  Shape shape() const { return image_.shape({.color = Color::raw}); }
  const Picture& picture();
  /// Whether another decoder's pixels are the same, as far as the wavelet pins them down.
  bool matches(const ImageView& pixels);

 private:
  Image image_;
  std::optional<Picture> picture_;
};

}  // namespace wavelane::bench
