// How an error in a coefficient spreads into the picture, and how much of it the eye sees.
#pragma once

#include <array>

#include "codestream/settings.hpp"

namespace wavelane {

/// The energy that synthesis gives to one coefficient, along one direction.
class WaveletGains {
 public:
  explicit WaveletGains(bool reversible);

  /// Level 1 is the finest. Levels that find a signal of `length` down to one sample add nothing.
  double of(int level, bool high, int64_t length) const;

 private:
  std::array<double, kMostLevels + 1> low_{1};
  std::array<double, kMostLevels + 1> high_{};
};

/// The same for the inverse RCT or ICT, and one of the three components that it joins.
double color_gain(bool reversible, size_t component);

/// The eye's sensitivity to an error's energy, up to 1. `component` is 0, 1 or 2 for luma, Cb or
/// Cr, and `frequency` is 1 for the finest horizontal or vertical detail that pixels can show.
double visual_gain(size_t component, double frequency);

}  // namespace wavelane
