// A survey of the coefficients foretells the grain at which the whole image just meets its last
// target. Classic blocks are then coded somewhat finer than that, and cut back by rate allocation.
// An HT block cannot be cut, so there the grain itself is corrected until the target is nearly met,
// and rate allocation drops the few blocks that are worth least.
#include "plan/rate_control.hpp"

#include "plan/quantizer.hpp"
#include "plan/rate_model.hpp"

namespace wavelane {
namespace {

constexpr int kMostAttempts = 12;
double env(const char* n, double d) {
  const char* v = getenv(n);
  return v ? atof(v) : d;
}
/// How much finer than the target's grain classic blocks are coded. Between these bounds the cut
/// falls near the end of a plane, which was measured to be up to 0.3 dB better than elsewhere.
const double kClassicMargin = env("MARGIN", 1.25);
constexpr double kLeastClassicMargin = 1.06;
constexpr double kMostClassicMargin = 1.45;
/// The shares of a byte target, and of an error target, by which an HT image may miss or pass it.
constexpr double kByteTolerance = 0.003;
constexpr double kErrorTolerance = 0.012;
constexpr double kLeastFill = 0.992;

// In 8-bit units the step grows as a JPEG table's entries do.
double grain_of(double quality) {
  const double scale = quality < 50 ? 50 / quality : 2 - quality / 50;
  return (0.6 + 12 * scale) / 255;
}

bool is_bounded(const LayerGoal& goal) { return goal.bytes || goal.error; }

class RateControl {
 public:
  RateControl(const EncodePlan& plan, EncodeJob& job, Backend& backend)
      : plan_(plan),
        job_(job),
        backend_(backend),
        quantizer_(plan),
        coding_(*plan.spec.settings.coding.find(0)),
        finest_(plan.quality ? grain_of(*plan.quality) : quantizer_.finest()) {
    for (const LayerTarget& target : plan.layers) {
      LayerGoal& goal = goals_.emplace_back();
      if (target.bytes) goal.bytes = *target.bytes - std::min(*target.bytes, plan.box_bytes);
      if (target.psnr) goal.error = error_for(*target.psnr, plan.spec.size);
    }
    job.measure = goals_.size() > 1 || is_bounded(goals_.back());
  }

  RateResult run() {
    const bool grain_matters = !(coding_.reversible && plan_.roi);
    Attempt last = is_bounded(goals_.back()) && grain_matters ? search() : attempt(finest_);
    const bool exact = coding_.reversible && last.all_planes && last.all_passes;
    return {std::move(last.layers), job_.measure, exact};
  }

 private:
  struct Attempt {
    double grain;
    std::vector<LayerResult> layers;
    Outcome whole;  ///< With every pass that was coded.
    bool all_planes = true;
    bool all_passes = true;
  };

  bool is_ht() const { return (coding_.style & kHt) != 0; }

  void set_grain(double grain) {
    rules_ = quantizer_.apply(grain, job_.image.spec.settings);
    job_.rules = rules_;
    job_.image.update_bands();
  }

  RateModel survey() {
    set_grain(finest_);
    EncodeJob plain = job_;
    plain.roi.reset();
    const auto counts = std::make_unique<Survey>();
    backend_.survey(plain, *counts);
    return RateModel(*counts);
  }

  Attempt attempt(double grain) {
    set_grain(grain);
    backend_.encode(job_);
    quantizer_.fit_guard_bits(job_.image);
    Attempt result{grain};
    job_.profile.time("rate allocation", [&] { result.layers = allocate(); });
    result.all_planes =
        std::ranges::all_of(rules_, [](const BandRule& rule) { return rule.floor == 0; });
    result.whole.bytes = double(result.layers.back().bytes);
    for (const CodedTile& tile : job_.image.tiles) {
      for (const CodedBlock& block : tile.blocks) {
        result.whole.error += block.error;
        for (int pass = block.pass_count; pass-- > 0 && block.passes[pass].layer == kNoLayer;) {
          result.whole.bytes +=
              block.passes[pass].end - (pass > 0 ? block.passes[pass - 1].end : 0);
          result.all_passes = false;
        }
      }
    }
    if (getenv("TRACE"))
      fprintf(stderr, "grain %g whole %g/%g got %lu/%g goal %lu/%g\n", grain * 255,
              result.whole.bytes, result.whole.error, result.layers.back().bytes,
              result.layers.back().error, goals_.back().bytes.value_or(0),
              goals_.back().error.value_or(0));
    return result;
  }

  // Layers with no goal of their own take theirs from a first allocation in which they are empty.
  std::vector<LayerResult> allocate() const {
    std::vector<LayerGoal> goals = goals_;
    const auto run = [&] {
      return allocate_layers(job_.image, goals, plan_.component_cap, job_.threads, job_.budget);
    };
    if (std::all_of(goals.begin(), goals.end() - 1, is_bounded)) return run();
    for (LayerGoal& goal : std::span(goals).first(goals.size() - 1)) {
      if (!is_bounded(goal)) goal.bytes = 0;
    }
    std::vector<LayerResult> first = run();
    for (size_t layer = goals.size() - 1; layer-- > 0;) {
      if (!is_bounded(goals_[layer]))
        goals[layer].bytes = first[layer].bytes = first[layer + 1].bytes / 2;
    }
    return run();
  }

  // The logarithm of how far an outcome goes beyond the last goal, in tolerances: from -1 to 1 is
  // as good as meeting it. Bytes may fall short, but an error must be reached.
  double surplus(const Outcome& outcome) const {
    const LayerGoal& goal = goals_.back();
    double most = -HUGE_VAL;
    if (goal.bytes) most = std::log((outcome.bytes + 1) / double(*goal.bytes + 1)) / kByteTolerance;
    if (goal.error) {
      most = std::max(most, 2 * std::log(*goal.error / outcome.error) / kErrorTolerance - 1);
    }
    return std::min(most, 1e9);
  }

  // The grain that meets the goal, if the model errs there as it did at `known`.
  double foretell(const RateModel& model, const Attempt* known) const {
    Outcome scale{1, 1};
    if (known != nullptr) {
      const Outcome expected = model.at(known->grain);
      if (expected.bytes > 0) scale.bytes = known->whole.bytes / expected.bytes;
      if (known->whole.error > 0 && expected.error > 0)
        scale.error = known->whole.error / expected.error;
    }
    return bisect(finest_ / 4, std::max(finest_, model.coarsest()), [&](double grain) {
      const Outcome outcome = model.at(grain);
      return surplus({outcome.bytes * scale.bytes, outcome.error * scale.error}) > 0;
    });
  }

  bool fills(const Attempt& attempt) const {
    const LayerGoal& goal = goals_.back();
    const LayerResult& last = attempt.layers.back();
    return (goal.error && last.error <= *goal.error) ||
           (goal.bytes && double(last.bytes) >= kLeastFill * double(*goal.bytes));
  }

  // Meeting an error goal comes first, then few bytes; under a cap alone, filling it and then a low
  // error.
  bool is_better(const Attempt& a, const Attempt& b) const {
    if (fills(a) != fills(b)) return fills(a);
    const LayerResult& x = a.layers.back();
    const LayerResult& y = b.layers.back();
    return goals_.back().error && fills(a) ? x.bytes < y.bytes : x.error < y.error;
  }

  // Absent if `last` will do.
  std::optional<double> revise_classic(const RateModel& model, const Attempt& last,
                                       bool first) const {
    const double meets = foretell(model, &last);
    const bool too_coarse = last.all_passes || meets < kLeastClassicMargin * last.grain;
    if (too_coarse && last.grain > finest_)
      return std::min(meets, kLeastClassicMargin * last.grain) / kClassicMargin;
    if (first && !coding_.reversible && meets > kMostClassicMargin * last.grain)
      return meets / kClassicMargin;
    // A small picture has few passes to fill a cap with, but other steps give other passes.
    if (fills(last) || last.all_passes || coding_.reversible || plan_.component_cap)
      return std::nullopt;
    return last.grain * 0.94;
  }

  std::optional<double> revise_ht(const RateModel& model, const Attempt& last) {
    const double over = surplus(last.whole);
    const bool drops_little = last.layers.back().error <= (1 + kErrorTolerance) * last.whole.error;
    if (std::abs(over) <= 1 && drops_little && fills(last)) return std::nullopt;
    (over > 0 ? too_fine_ : too_coarse_) = {std::log(last.grain), over};
    if (!too_fine_ || !too_coarse_) {
      // Each step is at least twice the one before, until the goal lies between two attempts.
      const double step = std::abs(std::log(foretell(model, &last) / last.grain));
      const double length = std::max(step, least_step_);
      least_step_ *= 3;
      return last.grain * std::exp(over > 0 ? length : -length);
    }
    const double share =
        std::clamp(too_fine_->surplus / (too_fine_->surplus - too_coarse_->surplus), 0.02, 0.98);
    return std::exp(std::lerp(too_fine_->log_grain, too_coarse_->log_grain, share));
  }

  Attempt search() {
    const RateModel model = survey();
    Attempt last =
        attempt(std::max(finest_, foretell(model, nullptr) / (is_ht() ? 1 : kClassicMargin)));
    Attempt best = last;
    for (int count = 1; count < kMostAttempts; ++count) {
      const std::optional<double> grain =
          is_ht() ? revise_ht(model, last) : revise_classic(model, last, count == 1);
      const bool hopeless = last.layers.back().bytes > goals_.back().bytes.value_or(UINT64_MAX);
      if (!grain || hopeless || std::max(finest_, *grain) == last.grain) break;
      last = attempt(std::max(finest_, *grain));
      if (!is_better(best, last)) best = last;
    }
    const bool near_best =
        fills(last) && last.layers.back().error <= (1 + kErrorTolerance) * best.layers.back().error;
    return best.grain == last.grain || near_best ? last : attempt(best.grain);
  }

  struct Probe {
    double log_grain;
    double surplus;
  };

  const EncodePlan& plan_;
  EncodeJob& job_;
  Backend& backend_;
  Quantizer quantizer_;
  const ComponentCoding& coding_;
  double finest_;
  std::vector<LayerGoal> goals_;
  std::vector<BandRule> rules_;
  std::optional<Probe> too_fine_;
  std::optional<Probe> too_coarse_;
  double least_step_ = 0.001;
};

}  // namespace

RateResult code_to_targets(const EncodePlan& plan, EncodeJob job, Backend& backend) {
  return RateControl(plan, job, backend).run();
}

}  // namespace wavelane
