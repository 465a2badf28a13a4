// Works out, tile by tile, which resolutions and layers of a request have all their data.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "plan/tile_plan.hpp"

namespace wavelane {

class CoverageTally {
 public:
  CoverageTally() { whole_layers_.fill(UINT32_MAX); }

  /// A tile of `layers` layers. If it is cut off, `whole_layers` has those of each resolution.
  void add(const TilePlan& tile, uint32_t layers, std::span<const uint32_t> whole_layers = {});
  /// Some data is missing altogether, or is damaged, which leaves what came before it in doubt.
  void spoil() { whole_layers_.fill(0); }

  /// See `Report::covered`.
  std::vector<Coverage> list(const Plan& plan) const;

 private:
  std::array<uint32_t, kMostLevels + 1> whole_layers_;  ///< For each reduction.
  int most_reduce_ = kMostLevels;
  uint32_t most_layers_ = 1;
};

}  // namespace wavelane
