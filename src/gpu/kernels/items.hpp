// The records that the host writes and the kernels read. They hold offsets, never pointers.
#pragma once

#include "coding/classic_words.hpp"
#include "coding/ht_quads.hpp"
#include "gpu/kernels/encode/tables.hpp"
#include "gpu/kernels/launch.hpp"

namespace wavelane::gpu {

struct VlcTable {
  uint16_t entries[2 * kVlcLookupSize];
};

/// The kernels' constants. Each part starts on a word, and fills whole words.
struct Tables {
  ClassicTables classic;
  VlcTable vlc;
  SymbolTables symbols;
  HtEncoderTables ht_encoder;
  MelTable mel;

  WL_FN void find(WL_DEVICE const ClassicTables*& part) const { part = &classic; }
  WL_FN void find(WL_DEVICE const VlcTable*& part) const { part = &vlc; }
  WL_FN void find(WL_DEVICE const SymbolTables*& part) const { part = &symbols; }
  WL_FN void find(WL_DEVICE const HtEncoderTables*& part) const { part = &ht_encoder; }
  WL_FN void find(WL_DEVICE const MelTable*& part) const { part = &mel; }
};

struct BlockItem {
  BlockCode code;
  bool wide;         ///< Coefficients have 64 bits, not 32.
  uint32_t stride;   ///< In samples.
  uint64_t samples;  ///< In `kBands`, as is
  uint64_t damaged;  ///< its flag.
  /// In `kInput`. As `BlockTable::pack_segments` writes them.
  uint64_t segments;
  /// In `kWork`. Classic: its bytes with no stuffing. HT: its quads, then the refiner's scratch.
  uint64_t scratch;
};

/// Quads from one row of an HT block to the next. They are stored in pairs.
WL_FN constexpr int quad_stride(BlockCode code) { return (code.width + 3) / 4 * 2; }
WL_FN constexpr int quad_count(BlockCode code) {
  return quad_stride(code) * ((code.height + 1) / 2);
}

/// The blocks of one group, a block to a lane.
struct BlockGroup {
  uint64_t blocks;  ///< In `kInput`.
  uint64_t state;   ///< In `kWork`, for classic blocks.
  WordLayout layout;
};

enum Storage : uint8_t { kInt8, kInt16, kInt32, kInt64, kFloat };

WL_FN constexpr uint32_t sample_size(Storage storage) {
  return storage == kFloat ? 4 : 1U << storage;
}

struct Box {
  uint32_t x0;
  uint32_t y0;
  uint32_t x1;
  uint32_t y1;
};

/// Samples on the device, as 32 or 64-bit integers or floats. They are zero outside `box`.
struct Surface {
  uint64_t offset;  ///< Of the sample at the corner of `box`.
  uint64_t stride;  ///< In samples.
  Box box;
  float scale;  ///< Applied when they are read as floats.
  BufferId buffer;
  Storage storage;
};

/// One level of one component of one tile.
struct LevelItem {
  Surface bands[4];
  Surface out;  ///< Its rows have room for whole, aligned runs of `kLaneColumns`.
  Box resolution;
  uint32_t first_group;
  uint32_t groups_across;
};

/// A lane of the wavelet kernel makes this many columns. All but two lanes of a group make some,
constexpr int kLaneColumns = 4;
constexpr int kLevelGroupLanes = 30;
/// for this many pairs of rows.
constexpr int kLevelGroupPairs = 16;

/// Where the samples of a channel go.
struct Destination {
  uint64_t offset;  ///< Of the sample at the corner of the item's box.
  int64_t row_stride;
  int64_t sample_stride;
  float scale;  ///< A float is multiplied by this, and then has
  float bias;   ///< this added.
  BufferId buffer;
  Storage storage;
  bool exists;
};

struct ChannelItem {
  Surface source;
  /// Pixels to each sample, when rendering from a component's plane. 0 for the wavelet's output,
  /// which is centred already and has no palette.
  uint32_t repeat_x;
  uint32_t repeat_y;
  uint64_t palette;  ///< In `kInput`: 64-bit values.
  uint32_t palette_size;
  int64_t center;  ///< Taken from each value that is read.

  Destination out;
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
constexpr int kPixelGroupRows = 32;

}  // namespace wavelane::gpu
