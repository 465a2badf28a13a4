// One tile as the codestream stores it: its header's settings, and the bytes of its packets.
#pragma once

#include <span>
#include <vector>

#include "base/buffer_pool.hpp"
#include "codestream/tile_index.hpp"

namespace wavelane {

/// The packets of one tile-part.
struct PacketBytes {
  std::span<const uint8_t> bytes;
  uint64_t offset = 0;  ///< In the input.
  bool cut = false;     ///< The data may end before the tile-part does.
  bool has_length = true;
};

struct TileData {
  Settings settings;
  std::vector<PacketBytes> bodies;
  const uint8_t* base = nullptr;  ///< No body starts before this.
  bool has_packed_headers = false;
  std::vector<uint8_t> packed_headers;
  bool may_lack_parts = false;  ///< Nothing shows that all of its tile-parts are here.
  bool misnumbered = false;     ///< Its parts' numbers do not show that they are in order.
  Buffer copy;                  ///< Holds the bodies, unless the source is in memory.

  /// Reads the headers of `parts` and fetches their bodies. A last part whose header is cut off
  /// adds no body.
  void read(const Source& source, const MainHeader& header, std::span<const TilePart> parts,
            BufferPool& pool, Budget& budget, Charge& charge, Warnings& warnings);
};

}  // namespace wavelane
