// Checks packet options and applies them.
#include "api/packet_options.hpp"

#include <bit>

#include "api/option_checks.hpp"

namespace wavelane {
namespace {

// What one POC marker segment holds when component numbers take two bytes.
constexpr size_t kMostChanges = (UINT16_MAX - 2) / 9;

// Ends past the last component or layer mean "all of them".
PacketVolume volume_of(const ProgressionChange& change, int components, int layers) {
  const auto check = [](std::string_view field, int value, int least, int most) {
    require_range(text("the ", field, " of a progression change"), value, least, most);
  };
  check("first resolution", change.first_resolution, 0, kMostLevels);
  check("end resolution", change.end_resolution, change.first_resolution + 1, kMostLevels + 1);
  check("first component", change.first_component, 0, components - 1);
  check("end component", change.end_component, change.first_component + 1, UINT16_MAX);
  check("end layer", change.end_layer, 1, UINT16_MAX);
  require_known("the order of a progression change", change.order, Progression::cprl);
  return {uint8_t(change.first_resolution),
          uint8_t(change.end_resolution),
          uint16_t(change.first_component),
          uint16_t(std::min(change.end_component, components)),
          uint16_t(std::min(change.end_layer, layers)),
          change.order};
}

// A volume takes up each resolution at the layer where others left it, so only those that reach
// the last layer matter.
void check_coverage(const Settings& settings, size_t components) {
  std::vector<uint64_t> finished(components);  // A bit for each resolution.
  for (const PacketVolume& volume : settings.volumes) {
    if (volume.end_layer < settings.tile->layers) continue;
    const uint64_t resolutions =
        (uint64_t{1} << volume.end_resolution) - (uint64_t{1} << volume.first_resolution);
    for (size_t c = volume.first_component; c < volume.end_component; ++c) {
      finished[c] |= resolutions;
    }
  }
  for (size_t c = 0; c < components; ++c) {
    const int missing = std::countr_one(finished[c]);
    require(missing > settings.coding.find(uint16_t(c))->levels,
            "the progression changes leave packets out: none reaches layer ",
            settings.tile->layers - 1, " of resolution ", missing, " of component ", c);
  }
}

}  // namespace

void apply_packet_options(const PacketOptions& options, StreamSpec& spec) {
  Settings& settings = spec.settings;
  TileCoding& tile = *settings.tile;
  if (options.progression) {
    require_known("the progression", *options.progression, Progression::cprl);
    tile.order = *options.progression;
  }
  if (options.progression || !options.changes.empty()) settings.volumes.clear();
  if (!options.changes.empty()) {
    require_range("the number of progression changes", options.changes.size(), 1, kMostChanges);
    for (const ProgressionChange& change : options.changes) {
      settings.volumes.push_back(volume_of(change, int(spec.size.components.size()), tile.layers));
    }
    check_coverage(settings, spec.size.components.size());
  }
  tile.may_use_sop = options.sop.value_or(tile.may_use_sop);
  tile.uses_eph = options.eph.value_or(tile.uses_eph);

  Framing& framing = spec.framing;
  framing.tile_parts = options.tile_parts.value_or(framing.tile_parts);
  framing.headers = options.headers.value_or(framing.headers);
  require_known("the place of packet headers", framing.headers, HeaderPlace::main);
  framing.tlm = options.tlm.value_or(framing.tlm);
  framing.plt = options.plt.value_or(framing.plt);
}

}  // namespace wavelane
