// Keeps the size of a codestream up to date as its layers are added and their packets change.
#pragma once

#include <vector>

#include "packets/packet_coder.hpp"

namespace wavelane {

/// Exact, unless a tile-part overflows its fields (at 4 GiB), and then a few bytes too high.
/// All tiles must have the main header's `TileCoding`.
class StreamSize {
 public:
  /// Component sizes count the resolutions below `end_resolution`.
  StreamSize(const CodedImage& image, const PacketCoder& coder, int end_resolution, Budget& budget);

  /// Adds a layer of empty packets.
  void add_layer();
  /// Changes a packet of the newest layer.
  void set_packet(uint32_t precinct, uint64_t header, uint64_t body);

  /// Of a codestream that ends with the newest layer.
  uint64_t total() const { return fixed_ + parts_size_ + sizes_.main_lists(part_count_, packed_); }
  /// What `total` would be with `layer` as the last, if every packet were empty.
  uint64_t least(uint32_t layer) const { return least_[layer]; }
  /// The most by which later empty layers can add more to a size than they add to its least.
  uint64_t slack(uint64_t size) const;

  /// The tile-parts of each component in the whole codestream, with layers yet to come empty. The
  /// last entry takes the resolutions that do not count.
  std::span<const uint64_t> components() const { return components_; }
  uint32_t component_of(uint32_t precinct) const { return packets_[precinct].component; }

 private:
  /// A tile-part of the whole codestream. Without later layers it may vanish, or join another.
  struct Part {
    PartKey key;
    uint32_t tile = 0;
    uint32_t component = 0;             ///< That of its first packet.
    uint32_t first_layer = UINT32_MAX;  ///< The lowest of its packets.
    size_t leader = 0;                  ///< The part that it is joined to, or itself.
    Load own;
    Load joined;  ///< In a leader, the sum of all that it leads.
  };

  /// A precinct's packet in the newest layer.
  struct OpenPacket {
    Load load;
    uint32_t component = 0;
  };

  void cut_tile(const CodedImage& image, uint32_t tile);
  void find_least_sizes();
  Part& part_of(uint32_t precinct);
  void count(const Load& part, int sign);

  const PacketCoder& coder_;
  const FrameSizes sizes_;
  const TileCoding coding_;
  const bool has_lists_;
  Charge charge_;

  std::vector<Part> parts_;
  std::vector<size_t> first_parts_;    ///< For each tile.
  std::vector<uint8_t> part_numbers_;  ///< For each layer and precinct, if tiles are split.
  std::vector<OpenPacket> packets_;
  std::vector<uint64_t> least_;
  std::vector<uint64_t> components_;

  uint32_t layers_ = 0;
  uint64_t fixed_ = 0;
  uint64_t parts_size_ = 0;
  uint64_t part_count_ = 0;
  uint64_t packed_ = 0;
};

}  // namespace wavelane
