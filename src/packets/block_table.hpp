// The code-blocks of a tile that a request needs, and where their bytes are.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <vector>

#include "base/rect.hpp"

namespace wavelane {

constexpr uint32_t kNoChunk = UINT32_MAX;

/// What one packet adds to one codeword segment. It is never empty.
struct Chunk {
  uint64_t offset = 0;  ///< From `BlockTable::base`.
  uint32_t length = 0;
  uint32_t next = kNoChunk;  ///< The block's next chunk.
  uint16_t segment = 0;
};

/// See `BlockCode` for the fields that share its names.
struct Block {
  uint32_t first_chunk = kNoChunk;
  uint32_t last_chunk = kNoChunk;
  uint32_t bytes = 0;   ///< In all of its chunks.
  uint16_t passes = 0;  ///< 0 if every coefficient is zero.
  uint8_t planes = 0;
  uint8_t first_plane = 0;
  bool ht = false;
};

/// The most bytes that `BlockTable::pack_segments` writes.
inline size_t packed_size(const Block& block, int segment_count) {
  return block.bytes + size_t{8} * segment_count;
}

/// The wanted blocks of one band, in raster order.
struct BandBlocks {
  Rect cells;  ///< Their columns and rows; empty if the band is not needed.
  size_t first = 0;

  size_t index_of(int64_t column, int64_t row) const { return first + cells.index_of(column, row); }
};

struct BlockTable {
  const uint8_t* base = nullptr;
  std::vector<BandBlocks> bands;  ///< One for each band of the layout.
  std::vector<Rect> precincts;    ///< For each resolution, the columns and rows of the wanted ones.
  std::vector<Block> blocks;
  std::vector<Chunk> chunks;

  size_t segment_size(const Block& block, int segment) const {
    size_t size = 0;
    for_each_chunk(block, segment, [&](const Chunk& chunk) { size += chunk.length; });
    return size;
  }

  /// Joins the chunks of a codeword segment.
  void copy_segment(const Block& block, int segment, uint8_t* to) const {
    for_each_chunk(block, segment, [&](const Chunk& chunk) {
      to = std::copy_n(base + chunk.offset, chunk.length, to);
    });
  }

  /// For each of `count` segments, a word with its length, and then its bytes, padded to words.
  void pack_segments(const Block& block, int count, uint8_t* to) const {
    for (int segment = 0; segment < count; ++segment) {
      const auto size = uint32_t(segment_size(block, segment));
      std::memcpy(to, &size, sizeof size);
      copy_segment(block, segment, to + sizeof size);
      to += sizeof size + round_up(size, sizeof size);
    }
  }

 private:
  template <class Visit>
  void for_each_chunk(const Block& block, int segment, Visit&& visit) const {
    for (uint32_t i = block.first_chunk; i != kNoChunk && chunks[i].segment <= segment;
         i = chunks[i].next) {
      if (chunks[i].segment == segment) visit(chunks[i]);
    }
  }
};

}  // namespace wavelane
