// A device that runs the GPU kernels on the CPU, so that tests and sanitizers cover the whole GPU
// path on a machine with no GPU. It is not part of the library.
#pragma once

#include <memory>

#include "gpu/device.hpp"

namespace wavelane::gpu {

std::unique_ptr<Device> make_emulated_device();

}  // namespace wavelane::gpu
