// Resolves and validates coding parameters.
#include "codestream/params.hpp"

namespace wavelane {

Params::Params(const ImageSize& size, const Settings& main, const Settings& tile, uint64_t offset,
               Warnings& warnings)
    : changes_(tile.volumes.empty() ? main.volumes : tile.volumes) {
  if (!main.tile) fail_at(offset, ErrorKind::invalid, "the main header has no COD marker");
  if (!main.quantization.common) {
    fail_at(offset, ErrorKind::invalid, "the main header has no QCD marker");
  }
  tile_ = tile.tile.value_or(*main.tile);
  const auto count = uint16_t(size.components.size());
  everything_ = {0, kMostLevels + 1, 0, count, tile_.layers, tile_.order};

  components_.reserve(count);
  for (uint16_t c = 0; c < count; ++c) {
    const ComponentCoding* coding = resolve(main.coding, tile.coding, c);
    const Quantization* quantization = resolve(main.quantization, tile.quantization, c);
    if (!quantization->derived && quantization->steps.size() < size_t{3} * coding->levels + 1) {
      fail_at(offset, ErrorKind::invalid, "component ", c, " has fewer step sizes than subbands");
    }
    const uint8_t* roi_shift = resolve(main.roi_shift, tile.roi_shift, c);
    components_.push_back({coding, quantization, roi_shift != nullptr ? *roi_shift : uint8_t{0}});
  }
  if (tile_.color_transform) check_color_transform(size, offset, warnings);
}

void Params::check_color_transform(const ImageSize& size, uint64_t offset, Warnings& warnings) {
  if (components_.size() < 3) {
    warnings.add(offset, "a colour transform on fewer than three components is ignored");
    tile_.color_transform = false;
    return;
  }
  const Component& first = size.components[0];
  for (const size_t c : {1, 2}) {
    if (size.components[c].step_x != first.step_x || size.components[c].step_y != first.step_y ||
        components_[c].coding->reversible != components_[0].coding->reversible) {
      fail_at(offset, ErrorKind::invalid,
              "the colour transform joins components of unlike subsampling or wavelet");
    }
  }
}

}  // namespace wavelane
