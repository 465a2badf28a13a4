// Pictures that pass a band of rows at a time, and so need not fit in memory. See
// docs/streaming.md.
#pragma once

#include <cstdint>

#include "wavelane/options.hpp"

namespace wavelane {

/// Rows `first` to `end`, exclusive, of a picture's tallest channel. Shorter channels keep step.
struct Rows {
  uint32_t first = 0;
  uint32_t end = 0;

  uint32_t count() const { return end - first; }
};

/// The height of the tallest channel.
WAVELANE_API uint32_t row_count(const Shape& shape);

/// The rows of a channel of `height` that go with `rows` of a picture that has `total`.
constexpr Rows rows_of_channel(Rows rows, uint32_t height, uint32_t total) {
  const auto scale = [&](uint64_t row) { return uint32_t((row * height + total - 1) / total); };
  return height == total ? rows : Rows{scale(rows.first), scale(rows.end)};
}

/// `shape`, with the heights that its channels have within `rows`.
WAVELANE_API Shape band_of(Shape shape, Rows rows);
/// The part of a whole picture's view that holds `rows`.
WAVELANE_API ImageView band_of(const ImageView& picture, Rows rows);

/// Gives an encoder its picture from top to bottom, on the caller's thread. It may throw.
class WAVELANE_API RowSource {
 public:
  virtual ~RowSource() = default;

  /// Fills `band`, which is laid out as `packed_view` interleaves the shape's `sample_type`.
  virtual void read(Rows rows, const ImageView& band) = 0;
  /// Whether `read` may start again at row 0, for options that need several passes.
  virtual bool can_restart() const { return false; }
};

/// Takes a decoder's picture from top to bottom, on the caller's thread. It may throw.
class WAVELANE_API RowSink {
 public:
  virtual ~RowSink() = default;

  /// `band` has the type and layout that the options ask of a `Picture`, and lasts for this call.
  virtual void write(Rows rows, const ImageView& band) = 0;
};

}  // namespace wavelane
