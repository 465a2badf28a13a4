// Chooses how a file is to declare a picture's colours (T.800 I.5.3.3, T.801 M.11.7).
#pragma once

#include "base/warnings.hpp"
#include "container/header_boxes.hpp"
#include "wavelane/options.hpp"

namespace wavelane {

struct ColorBox {
  ColorMethod method = kEnumerated;
  EnumeratedSpace enumerated = kGray;
  size_t colors = 0;     ///< The leading channels that it describes.
  bool unknown = false;  ///< The picture names no colour space, and this one stands in.

  /// JPH allows any ICC profile, but no more enumerated spaces than JP2 does.
  bool needs_jpx(bool ht) const {
    return method == kAnyIcc ? !ht : enumerated == kCmyk || enumerated == kCieLab;
  }
};

constexpr bool is_alpha(const Channel& channel) {
  return channel.role == Role::alpha || channel.role == Role::premultiplied_alpha;
}

/// An ICC profile that cannot describe the channels is left out, with a warning.
ColorBox choose_color_box(const Shape& shape, Warnings& warnings);

}  // namespace wavelane
