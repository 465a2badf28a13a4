// One encode on a given back end, from options to report.
#pragma once

#include "plan/backend.hpp"
#include "wavelane/encode.hpp"

namespace wavelane {

EncodeReport run_encode(const Shape& shape, const ImageView& in, const EncodeOptions& options,
                        Backend& backend, BufferPool& pool, Budget& budget, Sink& out);

}  // namespace wavelane
