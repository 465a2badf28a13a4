// One decode on a given back end, from options to report.
#pragma once

#include "api/request.hpp"
#include "plan/backend.hpp"

namespace wavelane {

/// `held` is the memory that the call has already taken, for its output.
Report run_decode(const ImageState& image, const DecodeOptions& options, const Request& request,
                  const ImageView& out, Backend& backend, BufferPool& pool, uint64_t held = 0);

}  // namespace wavelane
