// Computes a tile's geometry.
#include "layout/tile_layout.hpp"

#include <bit>
#include <cmath>

#include "coding/transforms.hpp"

namespace wavelane {
namespace {

// T.800 E-2 to E-5.
Band make_band(const Rect& rect, Orientation orientation, int resolution,
               const ComponentParams& params, int precision) {
  const Quantization& quantization = *params.quantization;
  const auto [exponent, mantissa] =
      quantization.step(resolution == 0 ? 0 : 3 * (resolution - 1) + orientation);
  const int range = precision + std::popcount(uint8_t{orientation});
  const int planes = std::max(0, quantization.guard_bits + exponent - 1) + params.roi_shift;
  return {rect, orientation, uint16_t(planes),
          std::ldexp(1 + float(mantissa) / 2048, range - exponent)};
}

}  // namespace

TileLayout::TileLayout(const ImageSize& size, const Params& params, uint32_t tile, Charge& charge)
    : area(size.tile_area(tile)) {
  size_t levels = 0;
  for (const ComponentParams& component : params.components()) levels += component.coding->levels;
  const size_t count = size.components.size();
  charge.reserve_more(components, count);
  charge.reserve_more(resolutions, count + levels);
  charge.reserve_more(bands, count + 3 * levels);

  for (size_t c = 0; c < count; ++c) {
    const ComponentParams& own = params.components()[c];
    const ComponentCoding& coding = *own.coding;
    const Component& format = size.components[c];
    const Rect full = format.samples(area);
    components.push_back({full, format, &coding, own.roi_shift, uint32_t(resolutions.size())});

    for (uint8_t r = 0; r <= coding.levels; ++r) {
      const Rect rect = full.reduced(coding.levels - r);
      const Partition precincts = coding.precincts[r];
      const int halving = r == 0 ? 0 : 1;
      const Partition in_bands{uint8_t(precincts.log_width - halving),
                               uint8_t(precincts.log_height - halving)};
      const Partition blocks{std::min(coding.blocks.log_width, in_bands.log_width),
                             std::min(coding.blocks.log_height, in_bands.log_height)};
      resolutions.push_back(
          {rect, precincts.cells(rect), in_bands, blocks, uint16_t(c), r, uint32_t(bands.size())});
      if (r == 0) {
        bands.push_back(make_band(rect, kLL, r, own, format.precision));
        continue;
      }
      for (const Orientation orientation : {kHL, kLH, kHH}) {
        bands.push_back(
            make_band(band_part(rect, orientation), orientation, r, own, format.precision));
      }
    }
  }
}

Rect band_part(const Rect& rect, Orientation orientation) {
  const int64_t x = 1 - (orientation & 1);
  const int64_t y = 1 - (orientation >> 1);
  return {(rect.x0 + x) >> 1, (rect.y0 + y) >> 1, (rect.x1 + x) >> 1, (rect.y1 + y) >> 1};
}

Rect synthesis_support(const Rect& window, const Rect& resolution, bool reversible) {
  if (window.empty()) return {};
  // An odd sample takes one more lifting step than an even one, so it reaches one sample further.
  const auto reach = [&](int64_t position) {
    return 2 * lifting_delay(reversible) - 1 + (position & 1);
  };
  return resolution & Rect{window.x0 - reach(window.x0), window.y0 - reach(window.y0),
                           window.x1 + reach(window.x1 - 1), window.y1 + reach(window.y1 - 1)};
}

}  // namespace wavelane
