// Wraps each kernel in a CUDA entry point. A group is one warp, and a block of its own.
#include <array>

#include "gpu/cuda/kernels.hpp"
#include "gpu/kernels/all.hpp"

namespace wavelane::gpu {
namespace {

template <class Kernel>
__global__ void __launch_bounds__(kGroupSize) entry(const __grid_constant__ Launch launch) {
  __shared__ typename Kernel::Shared shared;
  Kernel::run(launch, {blockIdx.x, int(threadIdx.x)}, shared);
}

template <class... Kernels>
const void* pick(KernelId kernel, std::tuple<Kernels...> /*list*/) {
  return std::array{reinterpret_cast<const void*>(entry<Kernels>)...}[size_t(kernel)];
}

}  // namespace

const void* cuda_kernel(KernelId kernel) { return pick(kernel, AllKernels()); }

}  // namespace wavelane::gpu
