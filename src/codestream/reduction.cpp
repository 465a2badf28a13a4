// Rescales the reference grid and its tiles.
#include "codestream/reduction.hpp"

namespace wavelane {
namespace {

// The column and row of the tile that holds the first point of a reduced area.
Rect tile_under(const ImageSize& size, const Rect& reduced, int reduce) {
  const int64_t x = reduced.x0 << reduce;
  const int64_t y = reduced.y0 << reduce;
  return size.tiles_under({x, y, x + 1, y + 1});
}

}  // namespace

ImageSize reduced_size(const ImageSize& size, int reduce) {
  ImageSize reduced = size;
  reduced.area = size.area.reduced(reduce);
  if (reduced.area.empty()) {
    fail(ErrorKind::invalid, "cannot reduce by ", reduce, ": no sample of the image would be left");
  }
  const Rect& tile = size.first_tile;
  const Rect first = tile_under(size, reduced.area, reduce);
  reduced.first_tile = Rect{tile.x0 + first.x0 * tile.width(), tile.y0 + first.y0 * tile.height(),
                            tile.x0 + first.x1 * tile.width(), tile.y0 + first.y1 * tile.height()}
                           .reduced(reduce);

  bool regular = reduced.tiles().area() <= size.tiles().area();
  for (uint32_t index = 0; regular && index < reduced.tile_count(); ++index) {
    const Rect old = size.tile_area(unreduced_tile(size, reduced, index, reduce));
    regular = old.reduced(reduce) == reduced.tile_area(index);
  }
  if (!regular) {
    fail(ErrorKind::unsupported, "cannot reduce by ", reduce, " without decoding: tiles of ",
         tile.width(), "x", tile.height(), " are not divisible by ", int64_t{1} << reduce,
         ", so they would differ in size");
  }
  return reduced;
}

uint32_t unreduced_tile(const ImageSize& size, const ImageSize& reduced, uint32_t tile,
                        int reduce) {
  const Rect cell = tile_under(size, reduced.tile_area(tile), reduce);
  return uint32_t(size.tiles().index_of(cell.x0, cell.y0));
}

void drop_levels(Settings& settings, int reduce) {
  // A coding with too few levels is overridden, or has no samples: others cannot be loaded.
  for_each_coding(settings, [&](ComponentCoding& coding) {
    coding.levels = uint8_t(std::max(0, coding.levels - reduce));
  });
}

}  // namespace wavelane
