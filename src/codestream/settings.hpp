// The coding settings of one header, main or tile, as they stand before any override is applied.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "base/byte_reader.hpp"
#include "base/rect.hpp"
#include "base/warnings.hpp"
#include "wavelane/info.hpp"

namespace wavelane {

constexpr int kMostLevels = 32;

/// The part of COD that holds for all components.
struct TileCoding {
  Progression order = Progression::lrcp;
  uint16_t layers = 1;
  bool color_transform = false;
  bool may_use_sop = false;
  bool uses_eph = false;
};

/// SPcod or SPcoc.
struct ComponentCoding {
  uint8_t levels = 0;
  Partition blocks;
  uint8_t style = 0;  ///< `BlockStyle` flags.
  bool reversible = false;
  std::array<Partition, kMostLevels + 1> precincts;  ///< For each resolution, lowest first.
};

/// A step size, as T.800 E-3 spells it.
struct Step {
  uint8_t exponent = 0;
  uint16_t mantissa = 0;
};

/// QCD or QCC.
struct Quantization {
  uint8_t guard_bits = 0;
  bool derived = false;  ///< Only the lowest band's step is given.
  std::vector<Step> steps;

  /// The step of the `band`-th subband (T.800 E-5). A list that is too short repeats its last.
  Step step(int band) const {
    if (!derived) return steps[std::min<size_t>(band, steps.size() - 1)];
    return {uint8_t(std::max(0, steps[0].exponent - std::max(0, band - 1) / 3)), steps[0].mantissa};
  }
};

/// A run of packets in one order: one entry of POC. Ends are exclusive.
struct PacketVolume {
  uint8_t first_resolution = 0;
  uint8_t end_resolution = 0;
  uint16_t first_component = 0;
  uint16_t end_component = 0;
  uint16_t end_layer = 0;
  Progression order = Progression::lrcp;
};

/// A default, and the components that depart from it.
template <class T>
struct PerComponent {
  std::optional<T> common;
  std::map<uint16_t, T> special;

  const T* find(uint16_t component) const {
    if (const auto it = special.find(component); it != special.end()) return &it->second;
    return common ? &*common : nullptr;
  }

  bool empty() const { return !common && special.empty(); }
};

/// What a component takes, by the precedence of T.800 A.6.
template <class T>
const T* resolve(const PerComponent<T>& main, const PerComponent<T>& tile, uint16_t component) {
  const T* own = tile.find(component);
  return own != nullptr ? own : main.find(component);
}

struct Settings {
  std::optional<TileCoding> tile;
  PerComponent<ComponentCoding> coding;
  PerComponent<Quantization> quantization;
  PerComponent<uint8_t> roi_shift;
  std::vector<PacketVolume> volumes;

  bool empty() const {
    return !tile && coding.empty() && quantization.empty() && roi_shift.empty() && volumes.empty();
  }

  /// Takes in a marker segment of a header. Segments that no decoder needs are passed over.
  void read(uint16_t marker, ByteReader segment, size_t component_count, Warnings& warnings);
};

}  // namespace wavelane
