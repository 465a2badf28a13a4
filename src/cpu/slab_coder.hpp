// One thread's work on slabs: it finds room for their bands, fills them, and codes their blocks.
#pragma once

#include "cpu/analysis.hpp"
#include "cpu/pyramid.hpp"

namespace wavelane {

/// A group of components in one tile.
struct TileGroup {
  CodedTile* tile;
  const ChannelGroup* group;

  const Resolution& top() const {
    const TileComponent& first = tile->layout.components[group->first];
    return tile->layout.resolutions[first.first_resolution + first.coding->levels];
  }
};

class SlabCoder {
 public:
  SlabCoder(const EncodeJob& job, Isa isa, BlockUse use, std::unique_ptr<BlockEncoder> encoder);

  /// Each of these returns whether the pixels were in range. This one takes all resolutions.
  bool transform(const TileGroup& part);
  /// In the pyramid's last level, it goes on through the resolutions below.
  bool transform(const TileGroup& part, Pyramid& pyramid, const Pyramid::Place& place);

  /// Codes the blocks of all that has been transformed since the last call.
  void code_blocks();
  void finish();

 private:
  bool transform_down(const TileGroup& part, int resolution, Rect rect);
  bool transform_slab(const TileGroup& part, int resolution, const Rect& rect, LowBand& low,
                      Buffer* low_memory);
  SlabBands lay_out(const Slab& slab, Buffer* low_memory);
  void list_blocks(CodedTile& tile, const Resolution& resolution, uint32_t band,
                   const BandPart& part);

  const EncodeJob& job_;
  Isa isa_;
  BlockUse use_;
  std::unique_ptr<BlockEncoder> encoder_;
  Scratch scratch_;
  Charge charge_;
  std::vector<const LowBand*> sources_;
  std::vector<BlockInput> blocks_;
};

}  // namespace wavelane
