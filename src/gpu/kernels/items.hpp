// The records that the host writes and the kernels read. They hold offsets, never pointers.
#pragma once

#include "coding/classic_words.hpp"
#include "coding/ht_quads.hpp"

namespace wavelane::gpu {

enum BufferId : uint8_t {
  kTables,  ///< A `Tables`.
  kInput,   ///< Items, and the blocks' bytes.
  kBands,   ///< Coefficients and damage flags, cleared before each window.
  kWork,    ///< Scratch, and the output of each wavelet level.
  kOutput,  ///< The picture, and any component planes that it is rendered from.
  kBufferCount,
};

/// The argument of every kernel.
struct Launch {
  WL_DEVICE uint8_t* buffers[kBufferCount];
  uint64_t items;  ///< In `kInput`.
  uint32_t count;

  template <class T>
  WL_FN WL_DEVICE T* at(int buffer, uint64_t offset) const {
    return reinterpret_cast<WL_DEVICE T*>(buffers[buffer] + offset);
  }

  /// For items that each take several groups, from their `first_group` on.
  template <class Item>
  WL_FN WL_DEVICE const Item& item_of_group(uint32_t group) const {
    WL_DEVICE const Item* list = at<const Item>(kInput, items);
    uint32_t low = 0;
    for (uint32_t high = count; high - low > 1;) {
      const uint32_t middle = (low + high) / 2;
      (list[middle].first_group <= group ? low : high) = middle;
    }
    return list[low];
  }
};

struct Tables {
  ClassicTables classic;
  uint16_t vlc[2 * kVlcLookupSize];
};

struct BlockItem {
  BlockCode code;
  bool wide;         ///< Coefficients have 64 bits, not 32.
  uint32_t stride;   ///< In samples.
  uint64_t samples;  ///< In `kBands`, as is
  uint64_t damaged;  ///< its flag.
  /// In `kInput`. As `BlockTable::pack_segments` writes them.
  uint64_t segments;
  /// In `kWork`: room for its bytes with no stuffing, and five words.
  uint64_t stream;
  uint64_t quads;  ///< In `kWork`, for HT: its quads, and then the refiner's scratch.
};

/// The blocks of one group, a block to a lane.
struct BlockGroup {
  uint64_t blocks;  ///< In `kInput`.
  uint64_t state;   ///< In `kWork`, for classic blocks.
  WordLayout layout;
};

enum Storage : uint8_t { kInt8, kInt16, kInt32, kInt64, kFloat };

struct Box {
  uint32_t x0;
  uint32_t y0;
  uint32_t x1;
  uint32_t y1;
};

/// Samples on the device, as 32 or 64-bit integers or floats. They are zero outside `box`.
struct Surface {
  uint64_t offset;  ///< Of the sample at the corner of `box`.
  Box box;
  uint32_t stride;  ///< In samples.
  float scale;      ///< Applied when they are read as floats.
  BufferId buffer;
  Storage storage;
};

/// One level of one component of one tile.
struct LevelItem {
  Surface bands[4];
  Surface out;
  Box resolution;
  uint32_t first_group;
  uint32_t groups_across;
};

/// A group of the wavelet kernel makes this many pairs of rows.
constexpr int kLevelGroupPairs = 16;

struct ChannelItem {
  Surface source;
  /// Pixels to each sample, when rendering from a component's plane. 0 for the wavelet's output,
  /// which is centred already and has no palette.
  uint32_t repeat_x;
  uint32_t repeat_y;
  uint64_t palette;  ///< In `kInput`: 64-bit values.
  uint32_t palette_size;
  int64_t center;  ///< Taken from each value that is read.

  bool has_output;
  Storage storage;
  uint64_t output;  ///< In `kOutput`: the sample at the corner of the item's box.
  uint64_t row_stride;
  uint32_t sample_stride;
  int64_t lowest;
  int64_t highest;
  int64_t offset;
};

/// Up to four channels of a rectangle of pixels.
struct PixelItem {
  ChannelItem channels[4];
  Box box;
  uint32_t first_group;
  uint32_t groups_across;
  uint8_t count;
  bool in_floats;
  bool color_transform;  ///< On the first three: the ICT in floats, else the RCT.
};

/// A group of the pixel kernel stores this many rows of 32 pixels.
constexpr int kPixelGroupRows = 16;

}  // namespace wavelane::gpu
