// Lays out the tiles of an image to be written.
#include "packets/coded_image.hpp"

namespace wavelane {

CodedTile& CodedImage::add_tile(Settings own) {
  charge_.add(sizeof(CodedTile));
  CodedTile& tile = tiles.emplace_back(CodedTile{std::move(own)});
  tile.layout = TileLayout(spec.size, params_of(tile), uint32_t(tiles.size() - 1), charge_);
  charge_.reserve_more(tile.bands, tile.layout.bands.size());
  uint64_t count = 0;
  for (const Resolution& resolution : tile.layout.resolutions) {
    for (uint32_t band = resolution.first_band; band < resolution.end_band(); ++band) {
      tile.bands.push_back({resolution.blocks.cells(tile.layout.bands[band].rect), count});
      count = saturating_add(count, tile.bands.back().cells.area());
    }
  }
  charge_.grow(tile.blocks, count);
  return tile;
}

Params CodedImage::params_of(const CodedTile& tile) const {
  Warnings warnings;
  return {spec.size, spec.settings, tile.settings, 0, warnings};
}

void CodedImage::update_bands() {
  Budget replaced(UINT64_MAX);  // Each layout takes the place of one that is charged for.
  Charge charge(replaced);
  uint32_t index = 0;
  for (CodedTile& tile : tiles) tile.layout = {spec.size, params_of(tile), index++, charge};
}

}  // namespace wavelane
