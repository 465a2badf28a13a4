// The one way by which the stream tests reach a decoder, and so the place that chooses its device.
#pragma once

#include <cstdint>
#include <span>

#include "wavelane/wavelane.hpp"

namespace wavelane::test {

inline DecodeOptions on_test_device(DecodeOptions options) {
  options.device = Device::cpu;
  return options;
}

/// Shared by all tests, so that state left over from an earlier decode or error would show.
inline Decoder& test_decoder() {
  static Decoder decoder;
  return decoder;
}

inline Picture decode_image(const Image& image, const DecodeOptions& options = {}) {
  return test_decoder().decode(image, on_test_device(options));
}

inline Picture decode_bytes(std::span<const uint8_t> bytes, const DecodeOptions& options = {}) {
  return decode_image(Image::open(bytes, options.limits), options);
}

inline Report decode_bytes(std::span<const uint8_t> bytes, const DecodeOptions& options,
                           const ImageView& out) {
  return test_decoder().decode(Image::open(bytes, options.limits), on_test_device(options), out);
}

}  // namespace wavelane::test
