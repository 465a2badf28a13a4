// Everything that can be chosen about a codestream.
#pragma once

#include <climits>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "writer/grid.hpp"

namespace wavelane::writer {

enum class Coder { classic, ht, mixed };
enum class Order { lrcp, rlcp, rpcl, pcrl, cprl };
/// `none` goes with the 5/3 wavelet, the others with the 9/7.
enum class Quantization { none, derived, expounded };
enum class PacketHeaders { in_packets, ppm, ppt };

struct Component {
  int precision = 8;
  bool is_signed = false;
  int step_x = 1;
  int step_y = 1;

  int64_t lowest() const { return is_signed ? -(int64_t{1} << (precision - 1)) : 0; }
  int64_t highest() const { return lowest() + (int64_t{1} << precision) - 1; }
  int64_t middle() const { return (lowest() + highest() + 1) / 2; }
  /// As SIZ and the JP2 boxes hold it.
  uint8_t depth_byte() const { return (is_signed ? 0x80 : 0) | (precision - 1); }
};

/// The base-2 logarithms of a width and a height.
struct Exponents {
  int x = 15;
  int y = 15;
};

/// How one component of a tile is coded.
struct Style {
  Coder coder = Coder::classic;
  int levels = 2;
  Exponents block{6, 6};
  uint8_t flags = 0;                 ///< Of `StyleFlag`.
  std::vector<Exponents> precincts;  ///< For each resolution from the lowest, or none.
  Quantization quantization = Quantization::none;
  int fraction_bits = 4;  ///< The 9/7's steps are near `2^-fraction_bits`.
  bool roi = false;       ///< Shifts some coefficients above the rest (T.800 annex H).

  bool reversible() const { return quantization == Quantization::none; }
  Exponents precinct(int resolution) const {
    return precincts.empty() ? Exponents{} : precincts[resolution];
  }
};

/// One entry of POC. Ends are not included.
struct Volume {
  Order order = Order::lrcp;
  int first_resolution = 0;
  int resolution_end = 33;
  int first_component = 0;
  int component_end = 16384;
  int layer_end = 65535;
};

/// How one tile is coded.
struct Coding {
  Style style;
  std::map<int, Style> component_styles;
  Order order = Order::lrcp;
  std::vector<Volume> volumes;  ///< They must cover all packets. If none, a tile takes the image's.
  int layers = 1;
  bool color_transform = false;
  bool sop = false;
  bool eph = false;

  const Style& style_of(int component) const {
    const auto found = component_styles.find(component);
    return found == component_styles.end() ? style : found->second;
  }
};

/// What HT blocks may hold besides one cleanup pass. Each block draws its own share of them.
struct HtExtras {
  bool placeholders = false;
  bool refinement = false;
  bool several_sets = false;  ///< Needs more than one layer.
};

struct Settings {
  Area area{0, 0, 32, 24};  ///< The image on the reference grid.
  Area first_tile;          ///< Before it is clipped to the image. Empty for a single tile.
  std::vector<Component> components{{}};
  Coding coding;
  std::map<int, Coding> tile_codings;
  HtExtras ht;
  int guard_bits = 1;         ///< The writer adds as many as the coefficients need.
  int kept_layers = INT_MAX;  ///< Later layers have empty packets, which loses their passes.
  int tile_parts = 1;         ///< For each tile.
  bool interleave_tiles = false;
  PacketHeaders packet_headers = PacketHeaders::in_packets;
  bool tlm = false;
  bool plt = false;
  bool crg = false;
  std::string comment;
  uint64_t seed = 1;  ///< Of the choices left open: passes in each layer, coder of a mixed block...

  Area component_area(const Area& on_grid, int component) const {
    return on_grid.sampled(components[component].step_x, components[component].step_y);
  }
  Area nominal_tile() const {
    return first_tile.empty() ? Area{0, 0, area.x1, area.y1} : first_tile;
  }
  /// The tiles, clipped, in raster order.
  std::vector<Area> tile_areas() const {
    const Area tile = nominal_tile();
    std::vector<Area> tiles;
    for (int64_t dy = 0; tile.y0 + dy < area.y1; dy += tile.height()) {
      for (int64_t dx = 0; tile.x0 + dx < area.x1; dx += tile.width()) {
        tiles.push_back(tile.moved(dx, dy).within(area));
      }
    }
    return tiles;
  }
  const Coding& coding_of(int tile) const {
    const auto found = tile_codings.find(tile);
    return found == tile_codings.end() ? coding : found->second;
  }
};

}  // namespace wavelane::writer
