// What the packets of a large precinct hold, so that a few of its blocks are found without reading
// the headers of the rest again.
#pragma once

#include <array>
#include <vector>

#include "packets/packet_map.hpp"

namespace wavelane {

/// The blocks of each band of a precinct, numbered in the order of its packet headers.
std::array<BandBlocks, 3> precinct_blocks(const TileLayout& layout, const PacketId& precinct);

class PrecinctIndex {
 public:
  /// Reads the headers of the precinct's first `layers` packets. Throws a `PacketFault`.
  PrecinctIndex(const TileLayout& layout, const PacketMap& map, PacketId precinct, uint32_t layers,
                PacketScanner& scanner, Charge& charge);

  uint32_t layers() const { return uint32_t(packets_.size()); }
  uint64_t memory() const { return memory_; }

  /// Enters the blocks that `table` has room for, with their offsets in the input.
  void crop(KeptBands kept, uint32_t layers, BlockTable& table, Charge& charge,
            WorkLimit& work) const;

 private:
  static constexpr size_t kEntriesPerOffset = 32;

  /// A `Contribution`, in half the room.
  struct Entry {
    uint32_t block;
    uint32_t length : 23;
    uint32_t segment : 9;
    uint32_t passes : 9;
    uint32_t planes : 7;
    uint32_t first_plane : 7;
    uint32_t ht : 1;
  };

  struct Packet {
    std::vector<Entry> entries;
    std::vector<uint64_t> offsets;  ///< Of the first in each `kEntriesPerOffset`.
  };

  /// Enters `count` blocks from the precinct's `first`, as the table's from `destination`.
  static void copy_row(const Packet& packet, size_t first, size_t count, size_t destination,
                       BlockTable& table, Charge& charge);

  std::array<BandBlocks, 3> bands_;
  std::vector<Packet> packets_;
  uint64_t memory_ = 0;
};

}  // namespace wavelane
