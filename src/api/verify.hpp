// Decodes what an encoder has made, and compares it with the picture.
#pragma once

#include "wavelane/wavelane.hpp"

namespace wavelane {

/// The PSNR of the components of `file` against `original`: infinite only if they are the same.
double measure_psnr(std::span<const uint8_t> file, const ImageView& original, int threads,
                    const Limits& limits);

}  // namespace wavelane
