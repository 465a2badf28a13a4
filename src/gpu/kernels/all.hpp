// Every kernel, for a device to build its entry points from.
#pragma once

#include <tuple>

#include "gpu/kernels/classic.hpp"
#include "gpu/kernels/ht.hpp"
#include "gpu/kernels/pixels.hpp"
#include "gpu/kernels/wavelet.hpp"

namespace wavelane::gpu {

/// In the order of `KernelId`.
using AllKernels =
    std::tuple<ClassicKernel, HtQuadKernel, HtMagSgnKernel, HtFinishKernel, EmptyBlockKernel,
               WaveletKernel<int32_t, int32_t, true>, WaveletKernel<int64_t, int64_t, true>,
               WaveletKernel<float, int32_t, false>, WaveletKernel<float, int64_t, false>,
               PixelKernel<int32_t, int32_t>, PixelKernel<float, int32_t>,
               PixelKernel<int64_t, int64_t>, PixelKernel<float, int64_t>>;

template <class Kernel>
concept HasLookup = requires {
  typename Kernel::Lookup;
};

}  // namespace wavelane::gpu
