// Foretells an image's size and error at any grain, and converts between error and PSNR.
#pragma once

#include <cmath>
#include <vector>

#include "plan/encode_job.hpp"

namespace wavelane {

struct Outcome {
  double bytes = 0;
  double error = 0;
};

/// Takes each run of the survey for Laplacian. It is good to about a fifth, and its changes to
/// better than that.
class RateModel {
 public:
  explicit RateModel(const Survey& survey);

  Outcome at(double grain) const;

  /// A grain that leaves nothing to code.
  double coarsest() const;

 private:
  struct Bin {
    double magnitude;
    double count;
  };

  std::vector<Bin> bins_;
};

/// Allows for the decoder's rounding to integers, which hides small errors and adds to large ones.
double psnr_of(double error, const ImageSize& size);
double error_for(double psnr, const ImageSize& size);
/// `psnr_of`, but no higher than where its model of rounding stops being true.
double estimate_psnr(double error, const ImageSize& size);

/// The point between `low` and `high`, both positive, where `is_below` turns false.
template <class Test>
double bisect(double low, double high, Test is_below) {
  constexpr double kPrecision = 1 + 0x1p-14;
  while (high > low * kPrecision) {
    const double middle = std::sqrt(low * high);
    (is_below(middle) ? low : high) = middle;
  }
  return low;
}

}  // namespace wavelane
