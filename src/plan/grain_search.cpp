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
double foretell(const GrainAim& aim, Outcome scale) {
  return bisect(aim.finest / 4, std::max(aim.finest, aim.model.coarsest()), [&](double grain) {
    const Outcome outcome = aim.model.at(grain);
    return surplus(aim.goal, {outcome.bytes * scale.bytes, outcome.error * scale.error}) > 0;
  });
}

// The same, if the model errs there as it did at `known`.
double foretell_from(const GrainAim& aim, const Attempt& known) {
  const Outcome expected = aim.model.at(known.grain);
  const auto ratio = [](double a, double b) { return a > 0 && b > 0 ? a / b : 1; };
  return foretell(
      aim, {ratio(known.whole.bytes, expected.bytes), ratio(known.whole.error, expected.error)});
}

// Absent if `last` will do.
std::optional<double> revise_classic(const GrainAim& aim, const Attempt& last, bool first) {
  const double meets = foretell_from(aim, last);
  const double least = kLeastClassicMargin * last.grain;
  if (last.grain > aim.finest && (last.keeps_all || meets < least))
    return std::min(meets, least) / kClassicMargin;
  if (!aim.tunes_steps || last.keeps_all) return std::nullopt;
  if (first && meets > kMostClassicMargin * last.grain) return meets / kClassicMargin;
  // A small picture has few passes to fill a cap with, but other steps give other passes.
  if (aim.can_fill && !fills(aim.goal, last)) return last.grain * 0.94;
  return std::nullopt;
}

}  // namespace

std::optional<double> HtRevision::next(const GrainAim& aim, const Attempt& last) {
  // The size of the whole lacks the headers of dropped blocks, so it may seem to fit when it does
  // not.
  constexpr double kLeastSurplus = 0.25;
  const double over =
      std::max(surplus(aim.goal, last.whole), last.keeps_all ? -HUGE_VAL : kLeastSurplus);
  const bool drops_little = last.layers.back().error <= (1 + kErrorTolerance) * last.whole.error;
  if (std::abs(over) <= 1 && drops_little && fills(aim.goal, last)) return std::nullopt;
  (over > 0 ? too_fine_ : too_coarse_) = {std::log(last.grain), over};
  if (!too_fine_ || !too_coarse_) {
    const double step =
        std::max(std::abs(std::log(foretell_from(aim, last) / last.grain)), least_step_);
    least_step_ *= 3;
    return last.grain * std::exp(over > 0 ? step : -step);
  }
  if (too_coarse_->log_grain - too_fine_->log_grain < kLeastChange) return std::nullopt;
  const double share = too_fine_->surplus / (too_fine_->surplus - too_coarse_->surplus);
  const double edge = std::exchange(least_share_, std::min(3 * least_share_, 0.5));
  return std::exp(
      std::lerp(too_fine_->log_grain, too_coarse_->log_grain, std::clamp(share, edge, 1 - edge)));
}

double GrainSearch::first_grain() const {
  return std::max(aim_.finest, foretell(aim_, {1, 1}) / (aim_.ht ? 1 : kClassicMargin));
}

std::optional<double> GrainSearch::next(const Attempt& last) {
  if (settled_) return std::nullopt;
  const LayerGoal& goal = aim_.goal;
  if (++attempts_ == 1 || !is_better(goal, best_, last)) best_ = last;
  if (attempts_ < kMostAttempts) {
    const bool out_of_reach = last.layers.back().bytes > goal.bytes.value_or(UINT64_MAX);
    if (out_of_reach) return std::nullopt;
    const std::optional<double> next =
        aim_.ht ? revision_.next(aim_, last) : revise_classic(aim_, last, attempts_ == 1);
    if (next && std::max(aim_.finest, *next) != last.grain) return std::max(aim_.finest, *next);
  }
  settled_ = true;
  if (is_better(goal, best_, last, kErrorTolerance)) return best_.grain;
  return std::nullopt;
}

}  // namespace wavelane
