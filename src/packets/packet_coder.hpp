// Makes the packets of a coded image, a layer at a time (T.800 B.10).
//
// Each precinct has one open packet. Passes are taken into it in any order, and its size is known
// at every step with no header written, but for the bits that stuffing adds. The packet is then
// written, and closed or emptied again.
//
// An empty packet may be skipped, with a header of one zero bit. That is valid, but it leaves the
// inclusion trees a layer behind, and some decoders (OpenHTJ2K, Kakadu 7.10) then misread them. So
// it is done only where no tree has more to say, or in a blank layer, one with no pass at all,
// which byte caps count on to take one header byte for each packet.
#pragma once

#include <span>
#include <vector>

#include "packets/coded_image.hpp"
#include "packets/framing.hpp"

namespace wavelane {

std::vector<TileOutline> outlines_of(const CodedImage& image);

struct PacketSize {
  uint64_t header_bits = 1;  ///< Before stuffing.
  uint64_t body = 0;
};

/// Threads may work on different precincts at once.
class PacketCoder {
 public:
  /// What one packet can add to a block (T.800 table B.4).
  static constexpr int kMostPasses = 164;

  /// A block's place in its precinct.
  struct Slot {
    const CodedBlock* block = nullptr;
    uint32_t leaf = 0;
    uint16_t sent = 0;             ///< Passes in closed packets,
    uint16_t taken = 0;            ///< and in those and the open one.
    uint16_t bits = 0;             ///< What the open header spends on its pass count and lengths.
    uint8_t length_bits = 3;       ///< Lblock, after the closed packets,
    uint8_t next_length_bits = 3;  ///< and after the open one.

    uint32_t end_of(int passes) const { return passes == 0 ? 0 : block->pass(passes - 1).end; }
  };

  struct Precinct {
    uint32_t first_slot = 0;
    uint32_t end_slot = 0;
    uint32_t first_node = 0;
    uint32_t end_node = 0;
    uint32_t resolution = 0;  ///< An index into `TileLayout::resolutions`.
    uint16_t tile = 0;
    uint8_t style = 0;
    uint32_t layer = 0;        ///< Of the open packet.
    uint32_t told_layers = 0;  ///< The inclusion trees have been coded for the layers below this.
    uint32_t included = 0;     ///< Blocks in closed packets.
    uint32_t frontier = 0;     ///< Nodes with no such block, under a parent that has one.
    uint64_t added_bits = 0;   ///< What the passes taken add to a header that includes nothing.
    uint64_t body = 0;

    bool is_empty() const { return added_bits == 0; }
    /// Of a header that says of each block that it has nothing new.
    uint64_t base_bits() const {
      return 1 + included + uint64_t{frontier} * (layer + 1 - told_layers);
    }
  };

  /// Precincts that are worth a task of their own.
  struct Batch {
    uint32_t first;
    uint32_t end;
  };

  PacketCoder(const CodedImage& image, int threads, Budget& budget);

  std::span<const Precinct> precincts() const { return precincts_; }
  std::span<const Slot> slots() const { return slots_; }
  /// They do not depend on the number of threads.
  std::span<const Batch> batches() const { return batches_; }
  uint32_t precinct_of(uint32_t tile, const PacketId& packet) const {
    return first_precincts_[first_resolutions_[tile] + packet.resolution] +
           uint32_t(packet.precinct);
  }

  /// The most in any tile.
  uint32_t layers() const { return uint32_t(blank_.size()); }
  /// No layer is blank until it is said to be.
  void set_blank(uint32_t layer, bool blank) { blank_[layer] = blank ? 1 : 0; }

  /// Of the open packet.
  PacketSize size(uint32_t precinct) const {
    const Precinct& at = precincts_[precinct];
    return is_skipped(at) ? PacketSize{} : PacketSize{at.base_bits() + at.added_bits, at.body};
  }
  /// Raises a block's passes to `passes`, from fewer.
  void take(uint32_t precinct, uint32_t slot, int passes);
  /// The size that `take` would give the open packet.
  PacketSize size_after(uint32_t precinct, uint32_t slot, int passes) const;
  /// Gives back all that the open packet has taken.
  void clear(uint32_t precinct);
  /// Appends the open packet's header to `out`. The packet must then be cleared or closed.
  void write_header(uint32_t precinct, std::vector<uint8_t>& out, Charge& charge);
  /// Opens the packet of the next layer.
  void close(uint32_t precinct);

 private:
  /// A node of both tag trees, which have one shape. Roots have node 0 as their parent.
  struct Node {
    enum State : uint8_t {
      kOut,      ///< No block below it is included.
      kNew,      ///< The first is in the open packet,
      kNewTold,  ///< and the header being written has given this node's zero planes.
      kOld,
    };

    uint32_t parent = 0;
    State state = kOut;
    uint8_t zero_planes = UINT8_MAX;  ///< The least of the blocks below it that have passes.
    uint8_t children = 0;
    bool eldest = false;  ///< It comes first of its parent's children.
  };

  class BitWriter;

  void lay_out(const CodedImage& image);
  void link(const CodedTile& tile, uint32_t index);
  bool is_skipped(const Precinct& at) const {
    return at.is_empty() && at.base_bits() > 8 && (at.frontier == 0 || blank_[at.layer] != 0);
  }
  uint64_t inclusion_bits(uint32_t leaf) const;
  void write_inclusion(BitWriter& bits, const Node& node, uint32_t skipped_layers) const;
  void write_zero_planes(BitWriter& bits, Node& node);

  Charge charge_;
  std::vector<Precinct> precincts_;
  std::vector<Slot> slots_;
  std::vector<Node> nodes_;
  std::vector<Batch> batches_;
  std::vector<uint8_t> blank_;             ///< For each layer.
  std::vector<size_t> first_resolutions_;  ///< For each tile, an index into `first_precincts_`.
  std::vector<uint32_t> first_precincts_;  ///< For each resolution of each tile.
};

}  // namespace wavelane
