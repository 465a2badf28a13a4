// Codes an image to its targets.
#pragma once

#include "plan/backend.hpp"
#include "plan/encode_job.hpp"
#include "plan/encode_plan.hpp"

namespace wavelane {

struct RateResult {
  std::vector<LayerResult> layers;  ///< Their errors mean nothing unless `measured`.
  bool measured = false;
  bool exact = false;
};

/// Fills the image of `job`, whose rules are chosen here, and gives every pass its layer. A target
/// that cannot be reached shows in the result.
RateResult code_to_targets(const EncodePlan& plan, EncodeJob job, Backend& backend);

}  // namespace wavelane
