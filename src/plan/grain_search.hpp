// Finds the grain at which to code an image, given what its last layer is to reach.
//
// A survey of the coefficients foretells the grain at which the whole image just meets the goal.
// Classic blocks are coded a little finer than that, and cut back by rate allocation. An HT block
// cannot be cut, so there the grain itself is corrected until the goal is nearly met, and rate
// allocation drops the few blocks that are worth least.
#pragma once

#include <functional>

#include "plan/allocation.hpp"
#include "plan/rate_model.hpp"

namespace wavelane {

/// The image as coded at one grain, and allocated to layers.
struct Attempt {
  double grain = 0;
  std::vector<LayerResult> layers;
  Outcome whole;  ///< With every pass that was coded.
  bool keeps_all = true;
};

struct GrainSearch {
  const RateModel& model;
  LayerGoal goal;
  double finest;
  bool ht;
  bool tunes_steps;  ///< Classic 9/7 steps may move to where the cut falls best.
  bool can_fill;     ///< No cap but the goal's holds bytes back.
  std::function<Attempt(double grain)> attempt;

  double first_grain() const;

  /// The result is always that of the last call to `attempt`.
  Attempt run(double grain) const;
};

}  // namespace wavelane
