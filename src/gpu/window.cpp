// Plans a GPU window on the host.
#include "gpu/window.hpp"

#include "gpu/kernels/wavelet.hpp"

namespace wavelane::gpu {
namespace {

// Gives each item its groups, from the size of its grid, and returns their total.
template <class Item, class Grid>
uint32_t assign_groups(std::vector<Item>& items, Grid grid) {
  uint64_t total = 0;
  for (Item& item : items) {
    const auto [across, down] = grid(item);
    item.first_group = uint32_t(total);
    item.groups_across = uint32_t(across);
    total += uint64_t(across * down);
    if (total > INT32_MAX) fail(ErrorKind::limit, "a tile is over the limit of one GPU launch");
  }
  return uint32_t(total);
}

}  // namespace

void Window::add_tile(std::shared_ptr<TilePlan> tile) {
  for (const ComponentGroup& group : tile->groups) {
    PixelItem item{.box = to_box(group.window),
                   .in_floats = !group.reversible,
                   .color_transform = group.color_transform};
    for (const uint32_t component : group.components()) {
      ChannelItem& channel = item.channels[item.count++];
      channel.source = add_component(*tile, component, group.window);
      output_.aim(channel, component, group.window);
    }
    charge_.reserve_more(pixels_, 1);
    pixels_.push_back(item);
  }
  tiles_.push_back(std::move(tile));
}

void Window::add_rendering() { rendering_ = output_.render_items(palettes_); }

Surface Window::add_component(const TilePlan& tile, uint32_t component, const Rect& window) {
  std::array<LevelItem, kMostLevels + 1> levels;  // From the top down.
  int count = 0;
  uint64_t bound = 0;
  tile.for_each_level(component, window, [&](const LevelWindow& level) {
    const Resolution& resolution = *level.resolution;
    LevelItem& item = levels[count++] = {
        .out = {.box = to_box(level.output), .stride = uint32_t(level.output.width())},
        .resolution = to_box(resolution.rect)};
    for (uint32_t band = resolution.first_band; band < resolution.end_band(); ++band) {
      const Orientation orientation = tile.layout.bands[band].orientation;
      item.bands[orientation] = add_band(tile, resolution, band, level.needed(orientation), bound);
    }
  });

  const bool reversible = tile.layout.components[component].coding->reversible;
  const Storage storage = !reversible ? kFloat : fits_lifting(bound, 32) ? kInt32 : kInt64;
  const KernelId kernel = storage == kFloat   ? KernelId::wavelet_float
                          : storage == kInt32 ? KernelId::wavelet32
                                              : KernelId::wavelet64;
  Surface below = levels[count - 1].bands[kLL];
  for (int level = count - 2; level >= 0; --level) {
    LevelItem& item = levels[level];
    item.bands[kLL] = below;
    Surface& out = item.out;
    const uint64_t samples = uint64_t{out.stride} * (out.box.y1 - out.box.y0);
    out = {recording_.work.add(saturating_mul(samples, storage == kInt64 ? 8 : 4)),
           out.box,
           out.stride,
           1,
           kWork,
           storage};
    below = out;
    if (samples == 0) continue;
    std::vector<LevelItem>& list = levels_[{-level, kernel}];
    charge_.reserve_more(list, 1);
    list.push_back(item);
  }
  return below;
}

// Adds the band's largest possible magnitude to `bound`.
Surface Window::add_band(const TilePlan& tile, const Resolution& resolution, uint32_t band,
                         const Rect& needed, uint64_t& bound) {
  const BandBlocks& blocks = tile.table.bands[band];
  int planes = 0;
  for (const Block& block :
       std::span(tile.table.blocks).subspan(blocks.first, blocks.cells.area())) {
    planes = std::max<int>(planes, block.planes);
  }
  if (planes == 0) return {};
  if (planes > kMostDevicePlanes) {
    fail(ErrorKind::unsupported, "unsupported on a GPU: a code-block has ", planes,
         " bit-planes, and the most is ", kMostDevicePlanes);
  }
  bound += uint64_t{1} << planes;

  const TileComponent& component = tile.layout.components[resolution.component];
  const bool wide =
      planes == kMostDevicePlanes && (!component.coding->reversible || component.roi_shift > 0);
  const uint64_t size = wide ? 8 : 4;
  const Rect area = resolution.blocks.points(blocks.cells) & tile.layout.bands[band].rect;
  const uint64_t offset = recording_.bands.add(saturating_mul(area.area(), size));
  const auto stride = uint32_t(area.width());
  for (int64_t row = blocks.cells.y0; row < blocks.cells.y1; ++row) {
    for (int64_t column = blocks.cells.x0; column < blocks.cells.x1; ++column) {
      const Block& block = tile.table.blocks[blocks.index_of(column, row)];
      if (block.passes == 0) continue;
      const Rect rect = resolution.blocks.cell(column, row) & area;
      blocks_.add({tile.code_of(resolution, band, block, column, row), wide, stride,
                   offset + area.index_of(rect.x0, rect.y0) * size},
                  tile.table, block);
      charge_.reserve_more(origins_, 1);
      origins_.emplace_back(&tile, &block);
    }
  }
  return {
      offset + area.index_of(needed.x0, needed.y0) * size, to_box(needed), stride,
      coefficient_scale(tile.layout.bands[band]),          kBands,         wide ? kInt64 : kInt32};
}

ByteRange Window::seal(uint32_t group_capacity) {
  const ByteRange flags = blocks_.seal(group_capacity);
  for (auto& [level, items] : levels_) {
    const int pairs = level_group_pairs(level.second != KernelId::wavelet_float);
    const uint32_t groups = assign_groups(items, [&](const LevelItem& item) {
      const Box& box = item.out.box;
      return std::pair(ceil_div(ceil_div(box.x1, 2) - box.x0 / 2, pairs),
                       ceil_div(ceil_div(box.y1, 2) - box.y0 / 2, kLevelGroupPairs));
    });
    recording_.launch("wavelet", level.second, groups, items);
  }
  record_pixels("colour", pixels_);
  const uint64_t palettes = recording_.place(palettes_);
  for (PixelItem& item : rendering_) {
    for (ChannelItem& channel : item.channels) channel.palette += palettes;
  }
  record_pixels("render", rendering_);
  return flags;
}

void Window::record_pixels(const char* stage, std::vector<PixelItem>& items) {
  const uint32_t groups = assign_groups(items, [](const PixelItem& item) {
    return std::pair(ceil_div(item.box.x1 - item.box.x0, kGroupSize),
                     ceil_div(item.box.y1 - item.box.y0, kPixelGroupRows));
  });
  recording_.launch(stage, KernelId::pixels, groups, items);
}

void Window::report_damage(std::span<const uint8_t> flags, TileLoader& loader) const {
  for (size_t i = 0; i < flags.size(); ++i) {
    if (flags[i] != 0) loader.report_damaged_block(*origins_[i].first, *origins_[i].second);
  }
}

}  // namespace wavelane::gpu
