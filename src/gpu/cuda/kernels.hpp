// The CUDA builds of the kernels.
#pragma once

#include "gpu/device.hpp"

namespace wavelane::gpu {

/// Groups share a block, so that they share its lookup tables and more of them fit on the device.
constexpr int kGroupsInBlock = 4;

/// A kernel's entry point, for cudaLaunchKernel. It takes one `Grid`.
const void* cuda_kernel(KernelId kernel);

}  // namespace wavelane::gpu
