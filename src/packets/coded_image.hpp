// An image as coded blocks: what block encoders fill in, and what packets are written from.
#pragma once

#include <deque>
#include <vector>

#include "base/buffer_pool.hpp"
#include "codestream/stream_spec.hpp"
#include "coding/coded_pass.hpp"
#include "layout/tile_layout.hpp"
#include "packets/block_table.hpp"

namespace wavelane {

/// A classic block, or one HT set. Its codeword segments lie end to end.
struct CodedBlock {
  const uint8_t* bytes = nullptr;
  CodedPass* passes = nullptr;
  float error = 0;             ///< What it adds to the image's error even with all of its passes.
  uint16_t pass_count = 0;     ///< 0 if it has nothing to code.
  uint8_t first_plane = 0;     ///< The plane that the first pass, a cleanup pass, codes.
  uint8_t magnitude_bits = 0;  ///< Magnitudes are below 2^this, so the band needs as many planes.
  /// One entry stands for all passes, which are one segment and can only be taken together.
  bool joined = false;

  CodedPass& pass(int index) const { return passes[joined ? 0 : index]; }
};

struct CodedTile {
  Settings settings;  ///< Those of its own header, if any.
  TileLayout layout;
  std::vector<BandBlocks> bands;  ///< One for each band of the layout, with all of its blocks.
  std::vector<CodedBlock> blocks;
};

/// It cannot move, because its tiles' layouts point into its settings.
class CodedImage {
 public:
  CodedImage(StreamSpec header, Budget& budget) : spec(std::move(header)), charge_(budget) {}
  CodedImage(const CodedImage&) = delete;
  CodedImage& operator=(const CodedImage&) = delete;

  /// Lays the next tile out, with empty blocks.
  CodedTile& add_tile(Settings own = {});
  Params params_of(const CodedTile& tile) const;
  /// Brings the bands' planes and steps up to date after a change to quantisation or ROI shifts.
  void update_bands();

  StreamSpec spec;
  std::deque<CodedTile> tiles;
  std::deque<Scratch> stores;  ///< Hold the blocks' bytes and passes: one for each thread.

 private:
  Charge charge_;
};

}  // namespace wavelane
