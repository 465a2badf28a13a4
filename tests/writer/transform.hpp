// From pixels to quantised coefficients: level shift, colour, wavelet and steps (T.800 E to G).
#pragma once

#include <vector>

#include "writer/settings.hpp"

namespace wavelane::writer {

/// A band's entry in QCD.
struct Step {
  int exponent = 0;
  int mantissa = 0;
};

struct Band {
  int orientation = 0;  ///< 0 LL, 1 HL, 2 LH, 3 HH.
  int resolution = 0;
  Step step;
  Samples coefficients;
};

struct Tile {
  Area area;
  const Coding* coding = nullptr;
  std::vector<std::vector<Band>> components;  ///< Bands in the order of QCD.
};

/// The steps of all bands, in the order of QCD.
std::vector<Step> steps_of(const Style& style, const Component& component);

/// The largest Mb (formula E-2) of any band.
int most_planes(const Style& style, const Component& component, int guard_bits);

/// The bit-planes by which ROI coefficients are shifted; 0 without ROI.
int roi_shift(const Style& style, const Component& component, int guard_bits);

std::vector<Tile> transform(const Settings& settings, const Pixels& pixels);

/// The fewest guard bits that make room for every coefficient.
int guard_bits_needed(const std::vector<Tile>& tiles);

/// What a decoder gives for a reversible image without its `reduce` finest levels.
Pixels reduced_pixels(const Settings& settings, const Pixels& pixels, int reduce);

}  // namespace wavelane::writer
