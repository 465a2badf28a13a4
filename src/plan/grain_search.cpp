// Corrects the grain from one attempt to the next.
#include "plan/grain_search.hpp"

namespace wavelane {
namespace {

constexpr int kMostAttempts = 12;
/// How much finer than the goal's grain classic blocks are coded. Between these bounds the cut
/// falls near the end of a plane, which is up to 0.3 dB better than elsewhere.
constexpr double kClassicMargin = 1.25;
constexpr double kLeastClassicMargin = 1.06;
constexpr double kMostClassicMargin = 1.45;
/// The shares of a byte goal, and of an error, that are too small to try again for.
constexpr double kByteTolerance = 0.003;
constexpr double kErrorTolerance = 0.012;
constexpr double kLeastFill = 0.992;
constexpr double kLeastChange =
    0.001;  ///< In the grain's logarithm: two units of a step's mantissa.

// How far an outcome goes beyond a goal, in tolerances: from -1 to 1 is as good as meeting it.
// Bytes may fall short, but an error must be reached.
double surplus(const LayerGoal& goal, const Outcome& outcome) {
  double most = -HUGE_VAL;
  if (goal.bytes) most = std::log((outcome.bytes + 1) / (double(*goal.bytes) + 1)) / kByteTolerance;
  if (goal.error)
    most = std::max(most, 2 * std::log(*goal.error / outcome.error) / kErrorTolerance - 1);
  return std::min(most, 1e9);
}

bool fills(const LayerGoal& goal, const Attempt& attempt) {
  const LayerResult& last = attempt.layers.back();
  return (goal.error && last.error <= *goal.error) ||
         (goal.bytes && double(last.bytes) >= kLeastFill * double(*goal.bytes));
}

// Reaching the goal comes first; then few bytes for an error goal, and a low error for any other.
bool is_better(const LayerGoal& goal, const Attempt& a, const Attempt& b, double by = 0) {
  if (fills(goal, a) != fills(goal, b)) return fills(goal, a);
  const LayerResult& x = a.layers.back();
  const LayerResult& y = b.layers.back();
  return goal.error && fills(goal, a) ? double(x.bytes) * (1 + by) < double(y.bytes)
                                      : x.error * (1 + by) < y.error;
}

// The grain that meets the goal, if the model's outcomes are to be multiplied by `scale`.
double foretell(const GrainSearch& search, Outcome scale) {
  return bisect(
      search.finest / 4, std::max(search.finest, search.model.coarsest()), [&](double grain) {
        const Outcome outcome = search.model.at(grain);
        return surplus(search.goal, {outcome.bytes * scale.bytes, outcome.error * scale.error}) > 0;
      });
}

// The same, if the model errs there as it did at `known`.
double foretell_from(const GrainSearch& search, const Attempt& known) {
  const Outcome expected = search.model.at(known.grain);
  const auto ratio = [](double a, double b) { return a > 0 && b > 0 ? a / b : 1; };
  return foretell(
      search, {ratio(known.whole.bytes, expected.bytes), ratio(known.whole.error, expected.error)});
}

// Absent if `last` will do.
std::optional<double> revise_classic(const GrainSearch& search, const Attempt& last, bool first) {
  const double meets = foretell_from(search, last);
  const double least = kLeastClassicMargin * last.grain;
  if (last.grain > search.finest && (last.keeps_all || meets < least))
    return std::min(meets, least) / kClassicMargin;
  if (!search.tunes_steps || last.keeps_all) return std::nullopt;
  if (first && meets > kMostClassicMargin * last.grain) return meets / kClassicMargin;
  // A small picture has few passes to fill a cap with, but other steps give other passes.
  if (search.can_fill && !fills(search.goal, last)) return last.grain * 0.94;
  return std::nullopt;
}

// Closes in on the grain from both sides.
class HtRevision {
 public:
  std::optional<double> next(const GrainSearch& search, const Attempt& last) {
    const double over = surplus(search.goal, last.whole);
    const bool drops_little = last.layers.back().error <= (1 + kErrorTolerance) * last.whole.error;
    if (std::abs(over) <= 1 && drops_little && fills(search.goal, last)) return std::nullopt;
    (over > 0 ? too_fine_ : too_coarse_) = {std::log(last.grain), over};
    if (!too_fine_ || !too_coarse_) {
      const double step =
          std::max(std::abs(std::log(foretell_from(search, last) / last.grain)), least_step_);
      least_step_ *= 3;
      return last.grain * std::exp(over > 0 ? step : -step);
    }
    if (too_coarse_->log_grain - too_fine_->log_grain < kLeastChange) return std::nullopt;
    const double share = too_fine_->surplus / (too_fine_->surplus - too_coarse_->surplus);
    const double edge = std::exchange(least_share_, std::min(3 * least_share_, 0.5));
    return std::exp(
        std::lerp(too_fine_->log_grain, too_coarse_->log_grain, std::clamp(share, edge, 1 - edge)));
  }

 private:
  struct Probe {
    double log_grain;
    double surplus;
  };

  std::optional<Probe> too_fine_;
  std::optional<Probe> too_coarse_;
  // These grow, so that a size that moves in jumps cannot stall the search.
  double least_step_ = kLeastChange;
  double least_share_ = 0.02;
};

}  // namespace

double GrainSearch::first_grain() const {
  return std::max(finest, foretell(*this, {1, 1}) / (ht ? 1 : kClassicMargin));
}

Attempt GrainSearch::run(double grain) const {
  Attempt last = attempt(grain);
  Attempt best = last;
  HtRevision revision;
  for (int count = 1; count < kMostAttempts; ++count) {
    if (last.layers.back().bytes > goal.bytes.value_or(UINT64_MAX)) return last;  // Out of reach.
    const std::optional<double> next =
        ht ? revision.next(*this, last) : revise_classic(*this, last, count == 1);
    if (!next || std::max(finest, *next) == last.grain) break;
    last = attempt(std::max(finest, *next));
    if (!is_better(goal, best, last)) best = last;
  }
  return is_better(goal, best, last, kErrorTolerance) ? attempt(best.grain) : last;
}

}  // namespace wavelane
