// Writes a coded image as a codestream.
#pragma once

#include <functional>

#include "packets/coded_image.hpp"
#include "wavelane/sink.hpp"

namespace wavelane {

/// A codestream whose every length is known. It borrows the bytes of the packets' bodies.
struct PreparedStream {
  uint64_t size = 0;
  std::function<void(Sink&)> write;  ///< It does not call `Sink::begin`.
};

/// Each pass goes into the layer that it names.
PreparedStream prepare_stream(const CodedImage& image, int threads, Budget& budget);

}  // namespace wavelane
