// What coding an image's blocks again hands to a back end.
//
// A block is coded again as far as the same pass of the same plane. Both coders' propagation passes
// visit the same samples, given the same causal flag, so every sample keeps its bits and the plane
// that they end in. The bit that a decoder sets below that plane is therefore never coded.
#pragma once

#include <functional>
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

struct RecodedBlock {
  const TilePlan& tile;
  const Block& from;
  BlockCode code;  ///< Decodes its magnitudes as they were coded.
  CodedBlock& to;
  uint8_t style;  ///< The new one.
};

/// Visits the blocks that have passes.
void for_each_block(const RecodeJob& job, const std::function<void(const RecodedBlock&)>& visit);

inline uint8_t last_plane(const BlockCode& code) {
  return uint8_t(code.first_plane - pass_depth(code.passes - 1));
}
inline PassKind last_pass(const BlockCode& code) { return pass_kind(code.passes - 1); }

}  // namespace wavelane
