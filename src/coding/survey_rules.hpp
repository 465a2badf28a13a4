// How a survey samples the coefficients of a block. See `Survey`.
#pragma once

#include "base/portable.hpp"

namespace wavelane {

constexpr int kSurveyRun = 16;
constexpr int kSurveyRowStep = 4;
constexpr int kSurveyBinShift = 20;  ///< Eight bins to an octave, by the bits of a float.
constexpr int kSurveyBins = 1 << (31 - kSurveyBinShift);

/// For a run whose magnitudes add up to `sum`.
WL_FN uint32_t survey_bin(int64_t sum, int length, float scale) {
  return __builtin_bit_cast(uint32_t, float(sum) * scale / float(length)) >> kSurveyBinShift;
}

}  // namespace wavelane
