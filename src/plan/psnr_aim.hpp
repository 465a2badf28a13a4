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
    const bool near = psnr <= target_ + kTolerance * (1 + rounds_ * rounds_ / 4.0);
    const int overdue = std::max(0, ++rounds_ - kPatientRounds);
    if (error <= 0 || (psnr >= target_ && (near || overdue > 0))) return std::nullopt;

    const Point now{-10 * std::log10(error), std::min(psnr, target_ + 10)};
    std::optional<Point>& own_side = psnr < target_ ? short_ : beyond_;
    const std::optional<Point>& other_side = psnr < target_ ? beyond_ : short_;
    const Point other = other_side.value_or(own_side.value_or(now));
    own_side = now;
    const double run = now.expected - other.expected;
    const double slope =
        std::abs(run) < 1e-3 ? 1 : std::clamp((now.measured - other.measured) / run, 0.1, 4.0);
    const double aim = target_ + std::ldexp(kTolerance / 3, overdue);
    return std::pow(10, -(now.expected + (aim - now.measured) / slope) / 10);
  }

 private:
  static constexpr double kTolerance =
      0.06;  ///< In decibels above the target; it grows by the round.
  /// After these, any PSNR above the target will do, and the aim rises until one is reached.
  static constexpr int kPatientRounds = 6;

  struct Point {
    double expected;
    double measured;
  };

  double target_;
  std::optional<Point> short_;  ///< The last rounds on each side of the target.
  std::optional<Point> beyond_;
  int rounds_ = 0;
};

}  // namespace wavelane
