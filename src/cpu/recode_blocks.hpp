// Decodes blocks and codes their coefficients again, with no wavelet between.
#pragma once

#include <functional>

#include "cpu/block_encoder.hpp"
#include "plan/recode_job.hpp"

namespace wavelane {

/// `make_encoder` is called once by each thread, one at a time.
void recode_blocks(const RecodeJob& job, Isa isa, int threads,
                   const std::function<std::unique_ptr<BlockEncoder>()>& make_encoder);

}  // namespace wavelane
