// Pictures to encode, with known samples in any layout.
#pragma once

#include "streams/support.hpp"
#include "wavelane/encode.hpp"

namespace wavelane::test {

using wavelane::Wavelet;  // Not that of the test writer.

/// `count` like channels, of which the first are the colours of `space`.
Shape shape_of(Size size, size_t count, int precision = 8, ColorSpace space = ColorSpace::unknown);

enum class Content {
  noise,
  smooth,    ///< Slopes with a little noise, as in a photograph.
  extremes,  ///< The lowest and highest values at random.
  checks,    ///< The same in squares, with channels opposed: the worst case for the transforms.
  flat,
};

Pixels make_pixels(const Shape& shape, Content content, uint64_t seed = 1);

/// Samples in a buffer of their own.
struct Input {
  Input(Shape described, Pixels values, Layout layout = Layout::interleaved);
  explicit Input(const Shape& described, Content content = Content::smooth)
      : Input(described, make_pixels(described, content)) {}

  Encoded encode(const EncodeOptions& options = {}) const {
    return Encoder().encode(shape, view, options);
  }

  Shape shape;
  Pixels pixels;
  Picture buffer;
  ImageView view;
};

bool has_warning(const Encoded& file, std::string_view words);

/// Skips the running test, which must then return; or fails it if WAVELANE_REQUIRE_PEERS is set.
void skip_without(std::string_view peer);

}  // namespace wavelane::test
