// What coding an image's blocks again hands to a back end.
#pragma once

#include <span>

#include "base/profile.hpp"
#include "packets/coded_image.hpp"
#include "plan/tile_loader.hpp"

namespace wavelane {

struct RecodeJob {
  /// For each tile of `image`, what it was, or null if it has no samples. It has the same bands and
  /// blocks, but it may have more resolutions, and other block styles.
  std::span<const TilePlan* const> tiles;
  TileLoader& loader;  ///< For reporting damage.
  CodedImage& image;   ///< Laid out, with one layer and one coder.
  uint64_t samples;    ///< Of the image.
  int threads;
  BufferPool& pool;
  Budget& budget;
  Profile& profile;
};

}  // namespace wavelane
