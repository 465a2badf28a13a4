// Every tile-part of a codestream, by tile. TNsot is treated as a hint.
#pragma once

#include <span>
#include <vector>

#include "codestream/part_chain.hpp"

namespace wavelane {

/// Keeps the parts of each tile in their order.
void sort_by_tile(std::vector<TilePart>& parts);
std::span<const TilePart> parts_of(std::span<const TilePart> sorted, uint32_t tile);

class TileIndex {
 public:
  /// `parts` are all that `chain` gave.
  TileIndex(std::vector<TilePart> parts, const PartChain& chain);

  /// A tile's parts, in the order of their packets.
  std::span<const TilePart> parts_of(uint32_t tile) const {
    return wavelane::parts_of(parts_, tile);
  }
  const std::vector<Warning>& warnings() const { return warnings_.list(); }
  /// See `PartChain`.
  std::optional<uint64_t> damage() const { return damage_; }

  /// Whether the chain ends in EOC, with no break.
  bool is_whole() const { return has_eoc_ && !damage_; }

 private:
  void order_parts(std::span<TilePart> parts);

  std::vector<TilePart> parts_;  ///< Sorted by tile.
  Warnings warnings_;
  std::optional<uint64_t> damage_;
  bool has_eoc_;
};

}  // namespace wavelane
