// Decodes what an encoder has made, and compares it with the picture.
#pragma once

#include "packets/assembler.hpp"
#include "wavelane/view.hpp"

namespace wavelane {

/// The PSNR of the first `layers` of `stream` (0 for all): infinite only if no sample differs.
double measure_psnr(const PreparedStream& stream, int layers, const ImageView& original,
                    int threads, Budget& budget);

}  // namespace wavelane
