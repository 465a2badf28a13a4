// Finds the tile-parts of a codestream (T.800 A.4.2). TNsot is treated as a hint.
#pragma once

#include <span>
#include <vector>

#include "codestream/main_header.hpp"

namespace wavelane {

struct TilePart {
  ByteRange bytes;           ///< What follows the SOT segment, as far as the data goes.
  ByteRange packed_headers;  ///< Its share of `MainHeader::packed_headers`.
  uint16_t tile = 0;
  uint8_t number = 0;          ///< TPsot.
  uint8_t declared_count = 0;  ///< TNsot; 0 if not given.
  bool cut = false;            ///< The data may end before this part does.
  bool has_length = true;      ///< Psot is not 0.
  bool zeros_follow = false;   ///< Where the next marker should be.
  bool lost = false;           ///< An earlier part of its tile is missing, so it cannot be read.
};

class TileIndex {
 public:
  TileIndex(const Source& source, const MainHeader& header, Charge& charge);

  /// A tile's parts, in the order of their packets.
  std::span<const TilePart> parts_of(uint32_t tile) const;
  const std::vector<Warning>& warnings() const { return warnings_.list(); }
  /// Where the chain of tile-parts is first broken by something other than the end of the data.
  std::optional<uint64_t> damage() const { return damage_; }

  /// Whether the chain ends in EOC, with no break.
  bool is_whole() const { return has_eoc_ && !damage_; }

 private:
  void scan(SourceReader& input, const MainHeader& header, Charge& charge);
  void order_parts(std::span<TilePart> parts);

  std::vector<TilePart> parts_;  ///< Sorted by tile.
  Warnings warnings_;
  std::optional<uint64_t> damage_;
  bool has_eoc_ = false;
};

}  // namespace wavelane
