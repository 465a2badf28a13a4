// The GPU back ends of this build.
#pragma once

#include <memory>

#include "plan/backend.hpp"

namespace wavelane {

/// Throws an error of kind `device` if the build has no CUDA, or the machine no usable GPU.
std::unique_ptr<Backend> make_cuda_backend();

}  // namespace wavelane
