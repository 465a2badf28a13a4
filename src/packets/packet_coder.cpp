// Counts and writes the bits of packet headers.
#include "packets/packet_coder.hpp"

#include <bit>

#include "base/thread_pool.hpp"
#include "packets/header_bits.hpp"

namespace wavelane {
namespace {

using Slot = PacketCoder::Slot;

constexpr uint32_t kBatchSize = 1024;  // In blocks and precincts.

struct Code {
  uint32_t value;
  int width;
};

// T.800 table B.4.
Code pass_count_code(int passes) {
  if (passes <= 2) return {uint32_t(2 * (passes - 1)), passes};
  if (passes <= 5) return {uint32_t(0xC | (passes - 3)), 4};
  if (passes <= 36) return {uint32_t(0x1E0 | (passes - 6)), 9};
  return {uint32_t(0xFF80 | (passes - 37)), 16};
}

// Visits each codeword segment of the passes from `slot.sent` to `end`, with its length and the
// bits that its field has beyond Lblock.
template <class Visit>
void for_each_segment(const Slot& slot, uint8_t style, int end, Visit&& visit) {
  const bool ht = (style & kHt) != 0;
  const bool one_segment = !ht && (style & (kBypass | kTerminateAll)) == 0;
  for (int first = slot.sent; first < end;) {
    int next = one_segment || (ht && first > 0) ? end : first + 1;
    while (!ht && next < end && !starts_segment(style, next)) ++next;
    visit(slot.end_of(next) - slot.end_of(first), int(std::bit_width(unsigned(next - first))) - 1);
    first = next;
  }
}

struct Lengths {
  int length_bits;  ///< The least Lblock that will do.
  int bits;         ///< For the pass count, the rise in Lblock and the lengths.
};

Lengths measure_lengths(const Slot& slot, uint8_t style, int end) {
  int length_bits = slot.length_bits;
  int segments = 0;
  int extra_bits = 0;
  for_each_segment(slot, style, end, [&](uint32_t length, int extra) {
    length_bits = std::max(length_bits, int(std::bit_width(length)) - extra);
    extra_bits += extra;
    ++segments;
  });
  const int rise = length_bits - slot.length_bits + 1;
  return {length_bits,
          pass_count_code(end - slot.sent).width + rise + segments * length_bits + extra_bits};
}

uint8_t zero_planes_of(const CodedBlock& block, const Band& band) {
  if (block.pass_count == 0) return UINT8_MAX;
  if (block.first_plane >= band.planes || band.planes > kMostPlanes ||
      block.pass_count > PacketCoder::kMostPasses) {
    fail(ErrorKind::unsupported, "unsupported: a code-block of ", block.first_plane + 1,
         " bit-planes and ", block.pass_count, " passes in a band of ", band.planes, " bit-planes");
  }
  return uint8_t(band.planes - 1 - block.first_plane);
}

// Visits the bands that have blocks in the `number`-th precinct of a resolution.
template <class Visit>
void for_each_band(const TileLayout& layout, const Resolution& resolution, int64_t number,
                   Visit&& visit) {
  const Rect& precincts = resolution.precincts;
  const int64_t column = precincts.x0 + number % precincts.width();
  const int64_t row = precincts.y0 + number / precincts.width();
  for (uint32_t band = resolution.first_band; band < resolution.end_band(); ++band) {
    const Rect cells = resolution.blocks_in(layout.bands[band], column, row);
    if (!cells.empty()) visit(band, cells, TagTree(cells.width(), cells.height()));
  }
}

uint32_t checked_index(uint64_t index) {
  if (index > UINT32_MAX) {
    fail(ErrorKind::limit, "the image has over the limit of 2^32 precincts or code-blocks");
  }
  return uint32_t(index);
}

}  // namespace

// T.800 B.10.1: a byte after 0xFF has only seven bits.
class PacketCoder::BitWriter {
 public:
  explicit BitWriter(uint8_t* out) : next_(out) {}

  /// `width` is at most 56.
  void put(uint64_t value, int width) {
    pending_ = pending_ << width | value;
    for (count_ += width; count_ >= room_;) {
      count_ -= room_;
      const auto byte = uint8_t(pending_ >> count_ & ((1U << room_) - 1));
      *next_++ = byte;
      room_ = byte == 0xFF ? 7 : 8;
    }
  }

  /// Some zeros, and then `last`.
  void put_after_zeros(uint32_t zeros, bool last) {
    for (; zeros > 32; zeros -= 32) put(0, 32);
    put(last ? 1 : 0, int(zeros) + 1);
  }

  /// Returns the end of the header.
  uint8_t* finish() {
    if (count_ > 0 || room_ == 7) put(0, room_ - count_);
    return next_;
  }

 private:
  uint8_t* next_;
  uint64_t pending_ = 0;
  int count_ = 0;
  int room_ = 8;
};

std::vector<TileOutline> outlines_of(const CodedImage& image) {
  std::vector<TileOutline> outlines;
  outlines.reserve(image.tiles.size());
  for (const CodedTile& tile : image.tiles) outlines.push_back({&tile.settings, &tile.layout});
  return outlines;
}

PacketCoder::PacketCoder(const CodedImage& image, int threads, Budget& budget) : charge_(budget) {
  uint16_t layers = 0;
  for (const CodedTile& tile : image.tiles) {
    layers = std::max(layers, tile.settings.tile.value_or(image.spec.settings.tile.value()).layers);
  }
  charge_.grow(blank_, layers);
  lay_out(image);
  nodes_[0] = {.state = Node::kOld, .zero_planes = 0};
  parallel_for(threads, batches_.size(), [&](size_t batch) {
    for (uint32_t p = batches_[batch].first; p < batches_[batch].end; ++p) {
      link(image.tiles[precincts_[p].tile], p);
    }
  });
}

void PacketCoder::lay_out(const CodedImage& image) {
  uint32_t count = 0;
  charge_.reserve_more(first_resolutions_, image.tiles.size());
  for (const CodedTile& tile : image.tiles) {
    first_resolutions_.push_back(first_precincts_.size());
    charge_.reserve_more(first_precincts_, tile.layout.resolutions.size());
    for (const Resolution& resolution : tile.layout.resolutions) {
      first_precincts_.push_back(count);
      count = checked_index(saturating_add(count, resolution.precincts.area()));
    }
  }
  charge_.reserve_more(precincts_, count);
  uint32_t slots = 0;
  uint32_t nodes = 1;
  for (size_t tile = 0; tile < image.tiles.size(); ++tile) {
    const TileLayout& layout = image.tiles[tile].layout;
    for (uint32_t r = 0; r < layout.resolutions.size(); ++r) {
      const Resolution& resolution = layout.resolutions[r];
      const uint8_t style = layout.components[resolution.component].coding->style;
      if ((style & kMixed) != 0) fail(ErrorKind::unsupported, "unsupported: writing mixed blocks");
      for (int64_t number = 0; number < int64_t(resolution.precincts.area()); ++number) {
        Precinct& precinct =
            precincts_.emplace_back(Precinct{slots, 0, nodes, 0, r, uint16_t(tile), style});
        for_each_band(layout, resolution, number, [&](uint32_t, Rect cells, const TagTree& tree) {
          slots = checked_index(slots + cells.area());
          nodes = checked_index(uint64_t{nodes} + tree.node_count());
          ++precinct.frontier;
        });
        precinct.end_slot = slots;
        precinct.end_node = nodes;
      }
    }
  }
  charge_.grow(slots_, slots);
  charge_.grow(nodes_, nodes);
  for (uint32_t first = 0, end = 1; first < count; ++end) {
    const uint64_t blocks = precincts_[end - 1].end_slot - precincts_[first].first_slot;
    if (end < count && blocks + end - first < kBatchSize) continue;
    batches_[charge_.grow(batches_, 1)] = {first, end};
    first = end;
  }
}

void PacketCoder::link(const CodedTile& tile, uint32_t index) {
  const Precinct& precinct = precincts_[index];
  const uint32_t number = index - precinct_of(precinct.tile, {precinct.resolution, 0, 0, 0, 0});
  Slot* slot = slots_.data() + precinct.first_slot;
  uint32_t first = precinct.first_node;
  const auto link_band = [&](uint32_t band, const Rect& cells, const TagTree& tree) {
    uint32_t leaf = first;
    for (int64_t row = cells.y0; row < cells.y1; ++row) {
      for (int64_t column = cells.x0; column < cells.x1; ++column) {
        const CodedBlock& block = tile.blocks[tile.bands[band].index_of(column, row)];
        nodes_[leaf].zero_planes = zero_planes_of(block, tile.layout.bands[band]);
        *slot++ = {&block, leaf++};
      }
    }
    tree.for_each_edge([&](uint32_t child_index, uint32_t parent_index) {
      Node& child = nodes_[first + child_index];
      Node& parent = nodes_[first + parent_index];
      child.parent = first + parent_index;
      child.eldest = parent.children++ == 0;
      parent.zero_planes = std::min(parent.zero_planes, child.zero_planes);
    });
    first += uint32_t(tree.node_count());
  };
  for_each_band(tile.layout, tile.layout.resolutions[precinct.resolution], number, link_band);
}

// Each node that gains its first block ends its zero planes with a 1, and then each of its children
// needs a bit to say whether it is included.
uint64_t PacketCoder::inclusion_bits(uint32_t leaf) const {
  const Node* node = &nodes_[leaf];
  uint64_t bits = node->zero_planes;
  for (; node->state == Node::kOut; node = &nodes_[node->parent]) bits += 1 + node->children;
  return bits - node->zero_planes;
}

PacketSize PacketCoder::size_after(uint32_t precinct, uint32_t slot, int passes) const {
  const Precinct& at = precincts_[precinct];
  const Slot& block = slots_[slot];
  const uint64_t added = at.added_bits - block.bits +
                         measure_lengths(block, at.style, passes).bits +
                         (block.taken == 0 ? inclusion_bits(block.leaf) : 0);
  return {at.base_bits() + added, at.body + block.end_of(passes) - block.end_of(block.taken)};
}

void PacketCoder::take(uint32_t precinct, uint32_t slot, int passes) {
  Precinct& at = precincts_[precinct];
  Slot& block = slots_[slot];
  if (block.taken == 0) {
    at.added_bits += inclusion_bits(block.leaf);
    for (Node* node = &nodes_[block.leaf]; node->state == Node::kOut;
         node = &nodes_[node->parent]) {
      node->state = Node::kNew;
    }
  }
  const Lengths lengths = measure_lengths(block, at.style, passes);
  at.added_bits = at.added_bits - block.bits + lengths.bits;
  at.body += block.end_of(passes) - block.end_of(block.taken);
  block.taken = uint16_t(passes);
  block.bits = uint16_t(lengths.bits);
  block.next_length_bits = uint8_t(lengths.length_bits);
}

void PacketCoder::clear(uint32_t precinct) {
  Precinct& at = precincts_[precinct];
  if (at.is_empty()) return;
  for (uint32_t s = at.first_slot; s < at.end_slot; ++s) {
    Slot& slot = slots_[s];
    slot.taken = slot.sent;
    slot.next_length_bits = slot.length_bits;
    slot.bits = 0;
  }
  for (uint32_t n = at.first_node; n < at.end_node; ++n) {
    if (nodes_[n].state != Node::kOld) nodes_[n].state = Node::kOut;
  }
  at.added_bits = at.body = 0;
}

void PacketCoder::close(uint32_t precinct) {
  Precinct& at = precincts_[precinct];
  if (!is_skipped(at)) at.told_layers = at.layer + 1;
  ++at.layer;
  if (at.is_empty()) return;
  for (uint32_t s = at.first_slot; s < at.end_slot; ++s) {
    Slot& slot = slots_[s];
    if (slot.sent == 0 && slot.taken > 0) {
      ++at.included;
      for (Node* node = &nodes_[slot.leaf]; node->state != Node::kOld;
           node = &nodes_[node->parent]) {
        node->state = Node::kOld;
        at.frontier = at.frontier + node->children - 1;
      }
    }
    slot.sent = slot.taken;
    slot.length_bits = slot.next_length_bits;
    slot.bits = 0;
  }
  at.added_bits = at.body = 0;
}

// A node is coded just before the first block below it, and only if its parent is included.
void PacketCoder::write_inclusion(BitWriter& bits, const Node& node,
                                  uint32_t skipped_layers) const {
  const Node& parent = nodes_[node.parent];
  if (node.eldest && parent.state != Node::kOld) write_inclusion(bits, parent, skipped_layers);
  if (parent.state == Node::kOut) return;
  bits.put_after_zeros(parent.state == Node::kOld ? skipped_layers : 0, node.state != Node::kOut);
}

void PacketCoder::write_zero_planes(BitWriter& bits, Node& node) {
  Node& parent = nodes_[node.parent];
  if (parent.state == Node::kNew) write_zero_planes(bits, parent);
  bits.put_after_zeros(node.zero_planes - parent.zero_planes, true);
  node.state = Node::kNewTold;
}

void PacketCoder::write_header(uint32_t precinct, std::vector<uint8_t>& out, Charge& charge) {
  const Precinct& at = precincts_[precinct];
  if (at.is_empty()) {
    out[charge.grow(out, (size(precinct).header_bits + 7) / 8)] = is_skipped(at) ? 0 : 0x80;
    return;
  }
  const size_t start = charge.grow(out, size(precinct).header_bits / 7 + 2);
  BitWriter bits(&out[start]);
  bits.put(1, 1);
  for (uint32_t s = at.first_slot; s < at.end_slot; ++s) {
    const Slot& slot = slots_[s];
    const bool adds = slot.taken > slot.sent;
    if (slot.sent > 0) {
      bits.put(adds ? 1 : 0, 1);
    } else {
      write_inclusion(bits, nodes_[slot.leaf], at.layer - at.told_layers);
      if (adds) write_zero_planes(bits, nodes_[slot.leaf]);
    }
    if (!adds) continue;
    const Code count = pass_count_code(slot.taken - slot.sent);
    const int rise = slot.next_length_bits - slot.length_bits + 1;
    bits.put(((uint64_t{count.value} + 1) << rise) - 2, count.width + rise);  // Then 1s, and a 0.
    for_each_segment(slot, at.style, slot.taken, [&](uint32_t length, int extra) {
      bits.put(length, slot.next_length_bits + extra);
    });
  }
  out.resize(bits.finish() - out.data());
}

}  // namespace wavelane
