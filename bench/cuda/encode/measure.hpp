// Times encoding on a GPU, beside nvJPEG2000 where that is installed.
#pragma once

#include "workloads.hpp"

namespace wavelane::bench {

/// Prints a table with each lossless recipe, and the same at `kStandardRatio` by a fixed step and
/// to a byte target. With `stages`, each row has its profiles above it. Throws if a file is
/// not the CPU's.
void measure_gpu_encoding(const std::vector<Recipe>& recipes, bool with_peer, bool stages);

}  // namespace wavelane::bench
