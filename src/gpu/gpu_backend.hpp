// The GPU back end, written once for every platform.
#pragma once

#include <memory>

#include "gpu/device.hpp"
#include "plan/backend.hpp"

namespace wavelane::gpu {

/// Tiles are added to a window until it takes `window_size` bytes of device memory.
std::unique_ptr<Backend> make_backend(std::unique_ptr<Device> device,
                                      uint64_t window_size = uint64_t{1} << 30);

}  // namespace wavelane::gpu
