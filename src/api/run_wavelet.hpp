// One wavelet transform on a given back end.
#pragma once

#include "plan/backend.hpp"
#include "wavelane/wavelet.hpp"

namespace wavelane {

std::vector<WaveletLevel> run_wavelet(bool forward, const Plane& samples, const Plane& coefficients,
                                      const WaveletOptions& options, Backend& backend,
                                      BufferPool& pool);

}  // namespace wavelane
