// Every kernel, for a device to build its entry points from.
#pragma once

#include <tuple>

#include "gpu/kernels/classic.hpp"
#include "gpu/kernels/ht.hpp"
#include "gpu/kernels/pixels.hpp"
#include "gpu/kernels/wavelet.hpp"

namespace wavelane::gpu {

/// In the order of `KernelId`.
using AllKernels = std::tuple<ClassicKernel, HtQuadKernel, HtMagSgnKernel, HtFinishKernel,
                              WaveletKernel<int32_t, true>, WaveletKernel<int64_t, true>,
                              WaveletKernel<float, false>, PixelKernel>;

}  // namespace wavelane::gpu
