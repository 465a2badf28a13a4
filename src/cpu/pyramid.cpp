// The geometry of slabs, and of what each reads.
#include "cpu/pyramid.hpp"

namespace wavelane {
namespace {

// Borders are lifted twice, and rows in whole vectors, so slabs avoid being thinner than this.
constexpr int64_t kLeastHeight = 128;
constexpr int64_t kLeastWidth = 64;
// However few its rows, a slab's lines and lifting state take the room of this many.
constexpr int64_t kWorkingRows = 16;

// The size of the fewest equal pieces of `total` that are no larger than `most`.
int64_t even_share(int64_t total, int64_t most) {
  return ceil_div(total, ceil_div(total, std::max<int64_t>(most, 1)));
}

template <class Visit>
void for_each_place(size_t level, const Rect& cells, Visit&& visit) {
  for (int64_t row = cells.y0; row < cells.y1; ++row) {
    for (int64_t column = cells.x0; column < cells.x1; ++column) {
      visit(Pyramid::Place{level, column, row});
    }
  }
}

}  // namespace

SlabGrid::SlabGrid(const Resolution& resolution, SlabSize size) : whole_(resolution.rect) {
  const int halving = resolution.index == 0 ? 0 : 1;
  const Partition units{uint8_t(resolution.blocks.log_width + halving),
                        uint8_t(resolution.blocks.log_height + halving)};
  const Rect all = units.cells(whole_);
  const int64_t height = std::clamp(whole_.height(), kWorkingRows,
                                    std::max(kLeastHeight, int64_t{1} << units.log_height));
  const int64_t across = even_share(all.width(), size.area / height >> units.log_width);
  const int64_t width = std::max(kLeastWidth, std::min(whole_.width(), across << units.log_width));
  const int64_t down = even_share(
      all.height(),
      std::max(kLeastHeight, std::min(size.area / width, size.most_height)) >> units.log_height);
  first_ = units.points({all.x0, all.y0, all.x0 + across, all.y0 + down});
}

Rect SlabGrid::cells(const Rect& rect) const {
  const Rect part = rect & whole_;
  if (part.empty()) return {};
  return {(part.x0 - first_.x0) / first_.width(), (part.y0 - first_.y0) / first_.height(),
          ceil_div(part.x1 - first_.x0, first_.width()),
          ceil_div(part.y1 - first_.y0, first_.height())};
}

Rect SlabGrid::slab(int64_t column, int64_t row) const {
  const int64_t x = column * first_.width();
  const int64_t y = row * first_.height();
  return whole_ & Rect{first_.x0 + x, first_.y0 + y, first_.x1 + x, first_.y1 + y};
}

Pyramid::Pyramid(const Resolution& top, SlabSize slab_size, Budget& budget) : charge_(budget) {
  for (const Resolution* resolution = &top; !resolution->rect.empty(); --resolution) {
    const SlabGrid grid(*resolution, slab_size);
    Level& level = levels_.emplace_back(Level{grid, grid.cells()});
    charge_.grow(level.nodes, level.cells.area());
    if (resolution->index == 0 || level.nodes.size() == 1) break;
  }
}

std::optional<Pyramid::Place> Pyramid::next_top() const {
  if (started_ == levels_[0].nodes.size()) return std::nullopt;
  const auto index = int64_t(started_);
  const int64_t across = levels_[0].cells.width();
  return Place{0, index % across, index / across};
}

void Pyramid::finish(const Place& place, std::vector<Place>& ready) {
  for_each_place(place.level - 1, source_cells(place), [&](const Place& source) {
    Node& above = node(source);
    if (++above.readers_done == reader_cells(source).area()) above.output.memory = {};
  });
  for_each_place(place.level + 1, reader_cells(place), [&](const Place& reader) {
    if (++node(reader).sources_done == source_cells(reader).area()) ready.push_back(reader);
  });
}

Rect Pyramid::slab(const Place& place) const {
  return levels_[place.level].grid.slab(place.column, place.row);
}

void Pyramid::list_sources(const Place& place, std::vector<const LowBand*>& sources) {
  for_each_place(place.level - 1, source_cells(place),
                 [&](const Place& source) { sources.push_back(&node(source).output.band); });
}

Pyramid::Output* Pyramid::output(const Place& place) {
  return place.level + 1 == levels_.size() ? nullptr : &node(place).output;
}

Pyramid::Node& Pyramid::node(const Place& place) {
  Level& level = levels_[place.level];
  return level.nodes[level.cells.index_of(place.column, place.row)];
}

Rect Pyramid::source_cells(const Place& place) const {
  if (place.level == 0) return {};
  const Rect read = with_border(slab(place)) & levels_[place.level].grid.whole();
  return levels_[place.level - 1].grid.cells(
      {2 * read.x0, 2 * read.y0, 2 * read.x1 - 1, 2 * read.y1 - 1});
}

Rect Pyramid::reader_cells(const Place& place) const {
  const Rect low = band_part(slab(place), kLL);
  if (place.level + 1 == levels_.size() || low.empty()) return {};
  return levels_[place.level + 1].grid.cells(with_border(low));
}

}  // namespace wavelane
