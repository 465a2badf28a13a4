// Checks and times the contenders' encoders and recoders.
#pragma once

#include "measure.hpp"

namespace wavelane::bench {

/// Wavelane decodes every output, which must follow the recipe and be exact if it is lossless, and
/// a peer must decode Wavelane's to the same pixels.
Row measure_encode(const Recipe& recipe, const std::vector<Contender>& contenders, const Load& load,
                   const Method& method);

/// Every output must be HT and have the workload's pixels: Wavelane's exactly, and a peer's as far
/// as the workload's wavelet pins them down.
Row measure_recode(const Workload& workload, const std::vector<Contender>& contenders,
                   const Load& load, const Method& method);

}  // namespace wavelane::bench
