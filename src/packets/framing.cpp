// Sums up the tiles for the main header, and bounds their parts.
#include "packets/framing.hpp"

#include "codestream/marker_writer.hpp"

namespace wavelane {
namespace {

constexpr size_t kMostParts = 255;

// T.814 8.7.3: under the 9/7 wavelet each level of decomposition has room for one more bit.
int magnitude_bound(const ComponentCoding& coding, int resolution, int planes) {
  if (coding.reversible || planes > 31) return planes;
  return planes + 1 - (coding.levels - std::max(0, resolution - 1));
}

void add_tile(TileSummary& summary, const TileLayout& layout) {
  for (const Resolution& resolution : layout.resolutions) {
    const ComponentCoding& coding = *layout.components[resolution.component].coding;
    const bool ht = (coding.style & kHt) != 0;
    summary.resolutions = std::max(summary.resolutions, resolution.index + 1);
    summary.classic |= !ht;
    if (!ht) continue;
    summary.ht = true;
    summary.mixed |= (coding.style & kMixed) != 0;
    summary.irreversible_ht |= !coding.reversible;
    for (uint32_t band = resolution.first_band; band < resolution.end_band(); ++band) {
      const int bound = magnitude_bound(coding, resolution.index, layout.bands[band].planes);
      summary.magnitude_bound = std::max(summary.magnitude_bound, bound);
    }
  }
}

}  // namespace

std::vector<uint8_t> main_markers(const StreamSpec& spec, std::span<const TileOutline> tiles) {
  TileSummary summary;
  for (const auto& [own, layout] : tiles) {
    add_tile(summary, *layout);
    summary.roi |= !own->roi_shift.empty();
    summary.own_settings |= !own->empty();
    const TileCoding coding = own->tile.value_or(spec.settings.tile.value());
    summary.layers = std::max<int>(summary.layers, coding.layers);
  }
  return main_markers(spec, summary);
}

void check_room_for_part(uint32_t tile, size_t count) {
  if (count < kMostParts) return;
  fail(ErrorKind::limit, "tile ", tile, " needs more than the limit of ", kMostParts,
       " tile-parts: split it by fewer indices, or by those that the progression changes slowly");
}

}  // namespace wavelane
