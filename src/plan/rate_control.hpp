// Codes an image to its targets.
#pragma once

#include <functional>

#include "plan/backend.hpp"
#include "plan/encode_job.hpp"
#include "plan/encode_plan.hpp"

namespace wavelane {

struct LayerOutcome {
  uint64_t bytes = 0;          ///< Of a codestream that ends with it.
  std::optional<double> psnr;  ///< Measured, if its target is one.
};

struct RateResult {
  std::vector<LayerOutcome> layers;
  std::optional<double> psnr;  ///< Of the last layer, where it is measured or can be estimated.
  bool exact = false;
};

/// Decodes the first layers of the image as it stands, and gives their PSNR.
using PsnrMeter = std::function<double(int layers)>;

/// Fills the image of `job`, whose rules are chosen here, and gives every pass its layer. A target
/// that cannot be reached shows in the result.
RateResult code_to_targets(const EncodePlan& plan, const EncodeJob& job, Backend& backend,
                           const PsnrMeter& measure);

}  // namespace wavelane
