// Measures how two pictures differ.
#pragma once

#include <cstdint>
#include <vector>

#include "wavelane/wavelane.hpp"

namespace wavelane::cli {

struct Difference {
  double max_abs_error = 0;
  double mse = 0;
  double psnr = 0;  ///< In decibels; infinite where nothing differs.
};

struct Comparison {
  std::vector<Difference> channels;
  Difference overall;  ///< Every sample weighs the same.
};

/// Throws unless the pictures have as many channels, of the same sizes.
///
/// Colours are compared as stored, and the peak of PSNR is that of the shallower side, because the
/// deeper one may know only the width of its container. Alpha is compared as a fraction, in steps
/// of the deeper side.
Comparison compare(const Picture& a, const Picture& b);

}  // namespace wavelane::cli
