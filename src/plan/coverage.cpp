// A reduction has the layers that every resolution within it has.
#include "plan/coverage.hpp"

namespace wavelane {

void CoverageTally::add(const TilePlan& tile, uint32_t layers,
                        std::span<const uint32_t> whole_layers) {
  most_layers_ = std::max(most_layers_, layers);
  for (const ComponentGroup& group : tile.groups) {
    for (const uint32_t c : group.components()) {
      const TileComponent& component = tile.layout.components[c];
      const int levels = component.coding->levels;
      most_reduce_ = std::min(most_reduce_, levels);
      uint32_t least = layers;
      for (int r = 0; r <= levels && !whole_layers.empty(); ++r) {
        least = std::min(least, whole_layers[component.first_resolution + r]);
        if (least < layers) whole_layers_[levels - r] = std::min(whole_layers_[levels - r], least);
      }
    }
  }
}

std::vector<Coverage> CoverageTally::list(const Plan& plan) const {
  std::vector<Coverage> covered;
  for (int reduce = plan.reduce; reduce <= most_reduce_; ++reduce) {
    const auto layers = int(std::min({whole_layers_[reduce], most_layers_, plan.layers}));
    if (layers > (covered.empty() ? 0 : covered.back().layers)) covered.push_back({reduce, layers});
  }
  return covered;
}

}  // namespace wavelane
