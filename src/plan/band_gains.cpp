// Derives the gains from the lifting steps and the colour transforms.
#include "plan/band_gains.hpp"

#include <bit>
#include <cmath>
#include <vector>

#include "coding/transforms.hpp"

namespace wavelane {
namespace {

constexpr int kReach = 12;  ///< No filter, and no autocorrelation of one, reaches this far.
using Taps = std::array<double, 2 * kReach + 1>;

double tap(const Taps& taps, int offset) {
  return std::abs(offset) < kReach ? taps[kReach + offset] : 0;
}

// Of the synthesis filter.
Taps autocorrelation(bool reversible, bool high) {
  Taps filter{};
  filter[kReach + (high ? 1 : 0)] = reversible ? 1 : high ? 1 / double{kLowGain} : kLowGain;
  int parity = 0;
  for (const double step :
       reversible ? std::vector{0.25, -0.5} : std::vector<double>{kDelta, kGamma, kBeta, kAlpha}) {
    for (int i = 2 - kReach + parity; i < kReach; i += 2) {
      filter[kReach + i] -= step * (tap(filter, i - 1) + tap(filter, i + 1));
    }
    parity ^= 1;
  }
  Taps result{};
  for (int lag = -kReach; lag <= kReach; ++lag) {
    for (int i = -kReach; i <= kReach; ++i)
      result[kReach + lag] += tap(filter, i) * tap(filter, i + lag);
  }
  return result;
}

}  // namespace

// `overlaps` has the inner products of a level's low-pass functions, by their distance.
WaveletGains::WaveletGains(bool reversible) {
  const Taps low = autocorrelation(reversible, false);
  const Taps high = autocorrelation(reversible, true);
  Taps overlaps{};
  overlaps[kReach] = 1;
  for (int level = 1; level <= kMostLevels; ++level) {
    Taps next{};
    for (int lag = -kReach; lag <= kReach; ++lag) {
      high_[level] += tap(high, lag) * tap(overlaps, lag);
      for (int i = -kReach / 2; i <= kReach / 2; ++i)
        next[kReach + i] += tap(low, lag) * tap(overlaps, 2 * i - lag);
    }
    overlaps = next;
    low_[level] = overlaps[kReach];
  }
}

double WaveletGains::of(int level, bool high, int64_t length) const {
  const auto halvings = int(std::bit_width(uint64_t(std::max<int64_t>(length, 1) - 1)));
  // A lone sample at an odd position is stored doubled, in the high band.
  if (level > halvings) return high ? low_[halvings] / 4 : low_[halvings];
  return high ? high_[level] : low_[level];
}

double color_gain(bool reversible, size_t component) {
  if (component == 0) return 3;
  if (reversible) return 11.0 / 16;
  const double own = component == 1 ? kCbToBlue : kCrToRed;
  const double green = component == 1 ? kCbToGreen : kCrToGreen;
  return own * own + green * green;
}

// Low-pass curves, for a picture seen from about 1,700 pixel widths away.
double visual_gain(size_t component, double frequency) {
  constexpr double kHalfAt[] = {0.75, 0.22, 0.38};
  constexpr double kSteepness[] = {3.6, 1.4, 1.5};
  const double sensitivity =
      1 / (1 + std::pow(frequency / kHalfAt[component], kSteepness[component]));
  return sensitivity * sensitivity;
}

}  // namespace wavelane
