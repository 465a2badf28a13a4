// Checks and times every contender's encoder on one recipe.
#pragma once

#include "measure.hpp"

namespace wavelane::bench {

/// Wavelane decodes every output, which must follow the recipe and be exact if it is lossless, and
/// a peer must decode Wavelane's to the same pixels.
Row measure_encode(const Recipe& recipe, const std::vector<Contender>& contenders, const Load& load,
                   const Method& method);

}  // namespace wavelane::bench
