// Reads a tile's packets into its block table (T.800 B.9 and B.10).
#pragma once

#include <optional>

#include "codestream/tile_data.hpp"
#include "packets/block_table.hpp"
#include "packets/progression.hpp"

namespace wavelane {

struct PacketRequest {
  uint32_t tile;    ///< For messages.
  uint32_t layers;  ///< Later ones are not kept.
  bool recover;     ///< After damage, go on from the next SOP marker where there is one.
  /// Lblock starts again in every layer, against the standard.
  bool lengths_restart = false;
};

/// Fills in the blocks that `table` has room for, and stops after the last packet that can add to
/// them. Returns the first fault in the data; the table then holds what could be read.
std::optional<Error> read_packets(const TileData& data, const Params& params,
                                  const TileLayout& layout, const PacketRequest& request,
                                  BlockTable& table, Budget& budget, Charge& table_charge,
                                  WorkLimit& work, Warnings& warnings);

}  // namespace wavelane
