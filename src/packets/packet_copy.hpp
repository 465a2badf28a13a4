// Makes a codestream from the packets of another, without looking into them.
#pragma once

#include <optional>

#include "packets/assembler.hpp"
#include "packets/packet_reader.hpp"

namespace wavelane {

/// How many tile-parts `division` makes of a tile's packets, if it puts each where it was found.
std::optional<size_t> parts_under(const TileParts& division, const TileData& data,
                                  const TileLayout& layout, const PacketLog& log);

/// Of `division`, the indices that `order` does not change again for every precinct.
TileParts suited_to(TileParts division, Progression order);

struct CopiedTile {
  Settings settings;  ///< Of its own header in the new codestream.
  /// What it was. It may have had more resolutions and layers. Null if it has no samples.
  const TileLayout* layout = nullptr;
  std::span<FoundPacket> packets;  ///< They get sorted.
};

/// A packet that the input's progression changes left out becomes an empty one.
PreparedStream copy_packets(const StreamSpec& spec, std::span<const CopiedTile> tiles,
                            Budget& budget);

}  // namespace wavelane
