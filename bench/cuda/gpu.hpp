// The GPU benchmark.
#pragma once

#include "measure.hpp"

namespace wavelane::bench {

/// Prints Wavelane's speed on CUDA beside nvJPEG2000's, and where its time goes. Returns whether
/// there was something to time, and all of Wavelane's pixels were right.
bool time_gpu(const std::filesystem::path& pictures, const Selection& selection,
              const Method& method, bool only_ours);

}  // namespace wavelane::bench
