// Constants and edge rules of the wavelets (T.800 annex F) and the colour transform (annex G).
#pragma once

#include "base/portable.hpp"

namespace wavelane {

constexpr float kAlpha = -1.586134342059924F;
constexpr float kBeta = -0.052980118572961F;
constexpr float kGamma = 0.882911075530934F;
constexpr float kDelta = 0.443506852043971F;
constexpr float kLowGain = 1.230174104914001F;  ///< K. The high band's gain is its inverse.

constexpr float kRedToLuma = 0.299F;
constexpr float kGreenToLuma = 0.587F;
constexpr float kBlueToLuma = 0.114F;
constexpr float kCrToRed = 1.402F;
constexpr float kCbToGreen = 0.344136F;
constexpr float kCrToGreen = 0.714136F;
constexpr float kCbToBlue = 1.772F;

/// Beyond any sample range, and within 64 bits: floats are clipped to this before they are rounded.
constexpr float kFloatClip = 0x1p40F;

/// Pairs of lifting steps in a wavelet. Synthesis takes in one low and one high sample at a time,
/// and gives out the even and odd samples that lie this many pairs back.
WL_FN constexpr int lifting_delay(bool reversible) { return reversible ? 1 : 2; }

constexpr int64_t kNoSample = -1;

/// The position in [begin, end) that symmetric extension gives to `position` (T.800 F-4). A lone
/// sample repeats at every second position, with none between; lifting that signal gives the
/// standard's special case for a length of one.
WL_FN constexpr int64_t mirror(int64_t position, int64_t begin, int64_t end) {
  if (end - begin == 1) return ((position - begin) & 1) == 0 ? begin : kNoSample;
  while (position < begin || position >= end) {
    position = position < begin ? 2 * begin - position : 2 * (end - 1) - position;
  }
  return position;
}

}  // namespace wavelane
