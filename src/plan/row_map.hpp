// Which rows of a decode's output each row of a component goes to.
#pragma once

#include "plan/tile_plan.hpp"
#include "wavelane/rows.hpp"

namespace wavelane {

class RowMap {
 public:
  /// The output has `total` rows.
  RowMap(const Plan& plan, uint32_t total);

  uint32_t total() const { return total_; }
  /// The most output rows that one row of a component stands for.
  uint64_t stretch() const { return stretch_; }

  /// From the first output row that needs any of `rect`, to the first that needs its last row.
  Rows rows_of(const ComponentGroup& group, const Rect& rect) const;
  /// No output row above this needs `tile`, or any tile after it.
  uint32_t first_row(const TilePlan& tile) const;

  /// The part of the plan that makes `rows`.
  Plan band(Rows rows) const;

 private:
  uint32_t first_to_need(uint32_t component, int64_t y) const;

  const Plan& plan_;
  uint32_t total_;
  std::vector<int64_t> repeats_;  ///< Down, for each component. Empty for a direct plan.
  uint64_t stretch_ = 1;
};

}  // namespace wavelane
