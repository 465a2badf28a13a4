// Pairs the blocks that were read with those that are to be written.
#include "plan/recode_job.hpp"

namespace wavelane {
namespace {

void visit_blocks(const TilePlan& from, CodedTile& to, const Resolution& resolution,
                  const std::function<void(const RecodedBlock&)>& visit) {
  const uint32_t lowest = from.layout.components[resolution.component].first_resolution;
  const Resolution& old = from.layout.resolutions[lowest + resolution.index];
  const uint8_t style = to.layout.components[resolution.component].coding->style;
  for (uint32_t band = old.first_band; band < old.end_band(); ++band) {
    const BandBlocks& blocks = to.bands[resolution.first_band + band - old.first_band];
    for (int64_t row = blocks.cells.y0; row < blocks.cells.y1; ++row) {
      for (int64_t column = blocks.cells.x0; column < blocks.cells.x1; ++column) {
        const Block& block = from.table.blocks[from.table.bands[band].index_of(column, row)];
        if (block.passes == 0) continue;
        BlockCode code = from.code_of(old, band, block, column, row);
        code.roi_shift = 0;
        code.keep_half = false;
        visit({from, block, code, to.blocks[blocks.index_of(column, row)], style});
      }
    }
  }
}

}  // namespace

void for_each_block(const RecodeJob& job, const std::function<void(const RecodedBlock&)>& visit) {
  auto from = job.tiles.begin();
  for (CodedTile& to : job.image.tiles) {
    if (const TilePlan* tile = *from++) {
      for (const Resolution& resolution : to.layout.resolutions)
        visit_blocks(*tile, to, resolution, visit);
    }
  }
}

}  // namespace wavelane
