// What becomes of a picture that comes in rows: it is streamed, or else kept.
#pragma once

#include "plan/backend.hpp"
#include "plan/encode_job.hpp"
#include "wavelane/encode_options.hpp"

namespace wavelane {

/// Returns true if the back end is to read `in` as it works. Otherwise all rows are now in its
/// ring.
bool stream_or_keep(RowInput& in, const Shape& shape, const EncodeOptions& options,
                    const Backend& backend, Budget& budget, Profile& profile);

}  // namespace wavelane
