// Runs a job's windows on several threads.
#pragma once

#include <span>

#include "cpu/isa.hpp"
#include "plan/backend.hpp"

namespace wavelane {

/// Decodes the needed window of each component into its plane. A plane may have no data.
void decode_components(const DecodeJob& job, std::span<const Plane> planes, Isa isa, int threads);

}  // namespace wavelane
