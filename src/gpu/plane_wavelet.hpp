// Transforms a whole plane on a device, with the codec's kernels.
#pragma once

#include "gpu/runner.hpp"
#include "plan/wavelet_job.hpp"

namespace wavelane::gpu {

void transform_plane(const WaveletJob& job, Runner& runner);

}  // namespace wavelane::gpu
