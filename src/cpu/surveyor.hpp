// Counts blocks' coefficients into a survey, in place of coding them.
#pragma once

#include "cpu/block_encoder.hpp"
#include "plan/encode_job.hpp"

namespace wavelane {

/// It reads only the rows that a survey samples, and never touches `BlockInput::out`.
using SurveyorMaker = std::unique_ptr<BlockEncoder>(Survey& survey);

extern const PerIsa<SurveyorMaker> kSurveyors;

}  // namespace wavelane
