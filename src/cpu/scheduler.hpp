// Runs a job's windows on several threads.
#pragma once

#include "cpu/isa.hpp"
#include "plan/backend.hpp"

namespace wavelane {

/// Decodes components straight into the output where it can, and otherwise renders it from bands of
/// them.
void run_windows(const DecodeJob& job, Isa isa, int threads);

}  // namespace wavelane
