// Seeded settings and pixels that together reach every corner of the writer.
#pragma once

#include "writer/random.hpp"
#include "writer/settings.hpp"

namespace wavelane::writer {

enum class Wavelet { reversible, irreversible };

/// Valid settings for a small image, in which no component is empty.
Settings random_settings(Random& random, Wavelet wavelet = Wavelet::reversible);

/// Patches of noise, ramps, flat areas and extreme values, from `settings.seed`. The deepest
/// components keep within the range that 37 bit-planes can code.
Pixels random_pixels(const Settings& settings);

}  // namespace wavelane::writer
