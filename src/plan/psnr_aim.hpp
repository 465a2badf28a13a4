// Steers one layer to a PSNR that is measured on decoded pixels.
//
// Rate allocation knows only the coefficients' errors. Filters that are not orthogonal, rounding
// and clipping put the pixels' PSNR tenths of a decibel from that, and several for 5/3.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

namespace wavelane {

class PsnrAim {
 public:
  explicit PsnrAim(double target) : target_(target) {}

  /// Allocation reached `error`, which decodes to `psnr`. Returns the error to ask for next, or
  /// nothing if this will do.
  std::optional<double> revise(double error, double psnr) {
    const bool patient = ++rounds_ <= kPatientRounds;
    if (error <= 0 || (psnr >= target_ && (psnr <= target_ + kTolerance || !patient)))
      return std::nullopt;
    const Point now{-10 * std::log10(error), std::min(psnr, target_ + 10)};
    double slope = 1;
    if (last_ && std::abs(now.expected - last_->expected) > 1e-3) {
      slope =
          std::clamp((now.measured - last_->measured) / (now.expected - last_->expected), 0.2, 2.0);
    }
    last_ = now;
    const double margin = std::ldexp(kTolerance / 3, std::max(0, rounds_ - kPatientRounds));
    return std::pow(10, -(now.expected + (target_ + margin - now.measured) / slope) / 10);
  }

 private:
  static constexpr double kTolerance = 0.06;  ///< In decibels, above the target.
  /// After these, any PSNR above the target will do, and the aim rises until one is reached.
  static constexpr int kPatientRounds = 3;

  struct Point {
    double expected;
    double measured;
  };

  double target_;
  std::optional<Point> last_;
  int rounds_ = 0;
};

}  // namespace wavelane
