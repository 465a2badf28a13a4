// Checks a caller's planes against a shape.
#pragma once

#include "base/fail.hpp"
#include "wavelane/options.hpp"

namespace wavelane {

/// Throws unless `view` has aligned planes of the sizes of `shape`. `use` names them in errors.
inline void check_planes(const Shape& shape, const ImageView& view, std::string_view use) {
  if (view.planes.size() != shape.channels.size()) {
    fail(ErrorKind::invalid, "the ", use, " has ", view.planes.size(), " planes for ",
         shape.channels.size(), " channels");
  }
  for (size_t c = 0; c < view.planes.size(); ++c) {
    const Plane& plane = view.planes[c];
    const Channel& channel = shape.channels[c];
    const auto reject = [&](const auto&... parts) {
      fail(ErrorKind::invalid, use, " plane ", c, " ", parts...);
    };
    if (plane.width != channel.width || plane.height != channel.height) {
      reject("is ", plane.width, "x", plane.height, ", not ", channel.width, "x", channel.height);
    }
    if (plane.width == 0 || plane.height == 0) continue;
    if (plane.data == nullptr) reject("has no data");
    const auto strides = uintptr_t(plane.sample_stride | plane.row_stride);
    if ((reinterpret_cast<uintptr_t>(plane.data) | strides) % size_of(plane.type) != 0) {
      reject("has an address or a stride that is not a multiple of its sample size");
    }
  }
}

}  // namespace wavelane
