// Tag trees and packet headers.
#include "writer/precinct.hpp"

#include <algorithm>
#include <bit>
#include <climits>

namespace wavelane::writer {
namespace {

// B.10.2.
class TagTree {
 public:
  template <class Value>
  TagTree(const Grid<LayeredBlock>& blocks, Value value) {
    const Area leaves{0, 0, blocks.area.width(), blocks.area.height()};
    do {
      const Area nodes = leaves.reduced(levels_.size());
      levels_.push_back({nodes, std::vector<Node>(nodes.width() * nodes.height())});
    } while (levels_.back().values.size() > 1);

    for (size_t leaf = 0; leaf < blocks.values.size(); ++leaf) {
      for (size_t level = 0; level < levels_.size(); ++level) {
        int& least = node(leaf, level).value;
        least = std::min(least, value(blocks.values[leaf]));
      }
    }
  }

  // Tells a leaf's value if it is below `threshold`, and else that it is not.
  void encode(HighFirstPacker& out, size_t leaf, int threshold) {
    int floor = 0;
    for (size_t level = levels_.size(); level-- > 0;) {
      Node& current = node(leaf, level);
      current.floor = std::max(current.floor, floor);
      while (!current.told && current.floor < threshold) {
        current.told = current.floor == current.value;
        out.put(current.told);
        if (!current.told) ++current.floor;
      }
      floor = current.floor;
    }
  }

 private:
  struct Node {
    int value = INT_MAX;
    int floor = 0;  // The decoder knows that the value is at least this.
    bool told = false;
  };

  Node& node(size_t leaf, size_t level) {
    const size_t width = levels_[0].area.width();
    return levels_[level].at(leaf % width >> level, leaf / width >> level);
  }

  std::vector<Grid<Node>> levels_;
};

// Table B.4.
void put_pass_count(HighFirstPacker& out, int count) {
  if (count == 1) return out.put(0, 1);
  if (count == 2) return out.put(0b10, 2);
  if (count <= 5) return out.put(0b1100 + count - 3, 4);
  if (count <= 36) return out.put(0b1111'00000 + count - 6, 9);
  out.put(0xFF80 + count - 37, 16);
}

// The passes of one segment that one packet holds.
struct Piece {
  unsigned passes = 0;
  size_t length = 0;

  int extra_bits() const { return int(std::bit_width(passes)) - 1; }
};

int first_layer(const LayeredBlock& block) {
  return block.passes.empty() ? INT_MAX : block.passes[0].layer;
}

class BandWriter {
 public:
  explicit BandWriter(const Grid<LayeredBlock>& blocks)
      : blocks_(blocks.values),
        progress_(blocks_.size()),
        inclusion_(blocks, first_layer),
        zero_planes_(blocks, [](const LayeredBlock& block) { return block.zero_planes; }) {}

  bool has_passes(int layer) const {
    for (size_t i = 0; i < blocks_.size(); ++i) {
      if (is_included(i, layer)) return true;
    }
    return false;
  }

  void write(int layer, HighFirstPacker& header, Bytes& body) {
    for (size_t i = 0; i < blocks_.size(); ++i) {
      const bool included = is_included(i, layer);
      if (progress_[i].passes > 0) {
        header.put(included);
      } else {
        inclusion_.encode(header, i, layer + 1);
        if (included) zero_planes_.encode(header, i, INT_MAX);
      }
      if (included) write_block(blocks_[i], progress_[i], header, body);
    }
  }

 private:
  struct Progress {
    size_t passes = 0;
    int length_bits = 3;  // Lblock
    bool has_bytes = false;
  };

  bool is_included(size_t block, int layer) const {
    const std::vector<Pass>& passes = blocks_[block].passes;
    const size_t next = progress_[block].passes;
    return next < passes.size() && passes[next].layer == layer;
  }

  // B.10.6 and B.10.7.
  static void write_block(const LayeredBlock& block, Progress& progress, HighFirstPacker& header,
                          Bytes& body) {
    const size_t first = progress.passes;
    std::vector<Piece> pieces;
    for (size_t& next = progress.passes;
         next < block.passes.size() && block.passes[next].layer == block.passes[first].layer;
         ++next) {
      if (next == first || block.passes[next - 1].ends_segment) pieces.emplace_back();
      ++pieces.back().passes;
      pieces.back().length += block.passes[next].bytes.size();
      append(body, block.passes[next].bytes);
    }
    put_pass_count(header, progress.passes - first);

    int needed = 0;
    for (const Piece& piece : pieces) {
      int bits = int(std::bit_width(piece.length)) - piece.extra_bits();
      if (block.marked_ht && !progress.has_bytes && piece.length > 0) bits = std::max(bits + 1, 4);
      progress.has_bytes |= piece.length > 0;
      needed = std::max(needed, bits);
    }
    for (; progress.length_bits < needed; ++progress.length_bits) header.put(true);
    header.put(false);
    for (const Piece& piece : pieces) {
      header.put(piece.length, progress.length_bits + piece.extra_bits());
    }
  }

  const std::vector<LayeredBlock>& blocks_;
  std::vector<Progress> progress_;
  TagTree inclusion_;
  TagTree zero_planes_;
};

}  // namespace

std::vector<Packet> write_precinct(const std::vector<Grid<LayeredBlock>>& bands, int layers,
                                   int kept_layers) {
  std::vector<BandWriter> writers(bands.begin(), bands.end());
  std::vector<Packet> packets(layers);
  for (int layer = 0; layer < layers; ++layer) {
    // A packet without passes has a short and a long form, and odd layers take the long one.
    bool listed = layer % 2 == 1;
    for (const BandWriter& writer : writers) listed |= writer.has_passes(layer);
    listed &= layer < kept_layers;

    HighFirstPacker header;
    header.put(listed);
    if (listed) {
      for (BandWriter& writer : writers) writer.write(layer, header, packets[layer].body);
    }
    packets[layer].header = header.finish();
  }
  return packets;
}

}  // namespace wavelane::writer
