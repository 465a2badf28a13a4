// Writes a coded image as a codestream.
#pragma once

#include "packets/assembler.hpp"
#include "packets/coded_image.hpp"

namespace wavelane {

/// Each pass goes into the layer that it names.
PreparedStream prepare_stream(const CodedImage& image, int threads, Budget& budget);

}  // namespace wavelane
