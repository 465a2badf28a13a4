// A tile's coding parameters, after every override and checked as a whole.
#pragma once

#include <span>
#include <vector>

#include "codestream/image_size.hpp"
#include "codestream/settings.hpp"

namespace wavelane {

struct ComponentParams {
  const ComponentCoding* coding;
  const Quantization* quantization;
  uint8_t roi_shift;
};

/// Points into the settings that it was made from.
class Params {
 public:
  /// Applies the precedence of T.800 A.6. `offset` places the header in errors.
  Params(const ImageSize& size, const Settings& main, const Settings& tile, uint64_t offset,
         Warnings& warnings);

  const TileCoding& tile() const { return tile_; }
  std::span<const ComponentParams> components() const { return components_; }
  /// The runs of packets, in order: those of POC, or one for all packets.
  std::span<const PacketVolume> volumes() const {
    return changes_.empty() ? std::span(&everything_, 1) : changes_;
  }

 private:
  void check_color_transform(const ImageSize& size, uint64_t offset, Warnings& warnings);

  TileCoding tile_;
  std::vector<ComponentParams> components_;
  std::span<const PacketVolume> changes_;
  PacketVolume everything_;
};

}  // namespace wavelane
