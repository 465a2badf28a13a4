// The GPU back end, written once for every platform.
#pragma once

#include <memory>

#include "gpu/device.hpp"
#include "plan/backend.hpp"

namespace wavelane::gpu {

/// Work goes to the device in flights of at most about `flight_size` bytes of memory.
std::unique_ptr<Backend> make_backend(std::shared_ptr<Device> device,
                                      uint64_t flight_size = uint64_t{2} << 30);

}  // namespace wavelane::gpu
