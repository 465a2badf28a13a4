// The entropy and the error of a dead-zone quantiser.
#include "plan/rate_model.hpp"

#include "plan/quantizer.hpp"

namespace wavelane {
namespace {

double binary_entropy(double p) { return -p * std::log2(p) - (1 - p) * std::log2(1 - p); }

// The mean square of a Gaussian error after it is rounded.
double rounded(double variance) {
  if (variance > 1) return variance + 1.0 / 12;
  double sum = 0;
  for (int k = 0; k < 6; ++k) sum += (2 * k + 1) * std::erfc((k + 0.5) / std::sqrt(2 * variance));
  return sum;
}

}  // namespace

RateModel::RateModel(const Survey& survey) {
  for (size_t bin = 1; bin < survey.counts.size(); ++bin) {
    if (survey.counts[bin] > 0)
      bins_.push_back({Survey::middle_of(bin), double(survey.counts[bin])});
  }
}

Outcome RateModel::at(double grain) const {
  Outcome outcome;
  for (const Bin& bin : bins_) {
    const double mean = bin.magnitude / grain;
    // The chance of passing one step, and of passing the next after that.
    const double passes = std::clamp(std::exp(-1 / mean), 1e-30, 1 - 1e-12);
    const double bits = binary_entropy(passes) / (1 - passes) + passes;
    const double in_dead_zone =
        mean > 100 ? 1 / (3 * mean) : 2 * mean * mean - passes * (1 + 2 * mean * (1 + mean));
    outcome.bytes += bin.count * bits / 8;
    outcome.error += bin.count * (in_dead_zone + passes / 12) * grain * grain;
  }
  return outcome;
}

double RateModel::coarsest() const {
  return bins_.empty() ? 0 : 2 * kSurveyRun * bins_.back().magnitude;
}

double psnr_of(double error, const ImageSize& size) {
  std::array<double, kMostPrecision + 1> counts{};
  double samples = 0;
  for (const Component& component : size.components) {
    const auto count = double(component.samples(size.area).area());
    counts[component.precision] += count;
    samples += count;
  }
  double sum = 0;
  for (uint8_t precision = 1; precision <= kMostPrecision; ++precision) {
    if (counts[precision] == 0) continue;
    const double square = std::pow(peak_of({precision}), 2);
    sum += counts[precision] * rounded(error / samples * square) / square;
  }
  return -10 * std::log10(sum / samples);
}

double estimate_psnr(double error, const ImageSize& size) {
  constexpr double kLeastSquaredError = 0.002;
  const double peak = peak_of(std::ranges::max(size.components, {}, &Component::precision));
  return std::min(psnr_of(error, size), 10 * std::log10(peak * peak / kLeastSquaredError));
}

double error_for(double psnr, const ImageSize& size) {
  return bisect(1e-40, 1e20, [&](double error) { return psnr_of(error, size) >= psnr; });
}

}  // namespace wavelane
