// Reads a tile's packets into its block table (T.800 B.9 and B.10).
#pragma once

#include <optional>

#include "codestream/tile_data.hpp"
#include "packets/block_table.hpp"
#include "packets/progression.hpp"

namespace wavelane {

/// A packet as it was found, without its SOP and EPH. It points into the tile's data.
struct FoundPacket {
  uint32_t resolution;  ///< See `PacketId`.
  uint32_t layer;
  uint64_t precinct;
  std::span<const uint8_t> header;
  std::span<const uint8_t> body;
  uint32_t part;          ///< Its tile-part; unsure if its header is packed and its body is empty.
  uint32_t volumes_left;  ///< See `PacketOrder`.
};

/// Every packet of a tile that was read, wanted or not, in order.
struct PacketLog {
  std::vector<FoundPacket> packets;
  bool lengths_restart = false;  ///< They were read as `PacketRequest` describes.
};

struct PacketRequest {
  uint32_t tile;    ///< For messages.
  uint32_t layers;  ///< Later ones are not kept.
  bool recover;     ///< After damage, go on from the next SOP marker where there is one.
  /// Lblock starts again in every layer, against the standard.
  bool lengths_restart = false;
  PacketLog* log = nullptr;  ///< If given, it is filled afresh.
  /// If given, a fault fills it: for each resolution, the layers that all wanted precincts got.
  std::vector<uint32_t>* whole_layers = nullptr;
};

/// Only packets that end with the data show that a doubtful reading was right. Where a request for
/// `layers` reads all but the last layer anyway, that check costs little.
bool is_checked_to_the_end(const Params& params, uint32_t layers);

/// Fills in the blocks that `table` has room for, and stops after the last packet that can add to
/// them. Returns the first fault in the data; the table then holds what could be read.
std::optional<Error> read_packets(const TileData& data, const Params& params,
                                  const TileLayout& layout, const PacketRequest& request,
                                  BlockTable& table, Budget& budget, Charge& table_charge,
                                  WorkLimit& work, Warnings& warnings);

}  // namespace wavelane
