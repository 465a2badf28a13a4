// Plans a GPU window on the host.
#include "gpu/window.hpp"

#include "gpu/kernels/dialect.hpp"

namespace wavelane::gpu {
namespace {

// The wavelet's levels are counted back from the top, so that the largest start together.
constexpr int kTopLevelStep = kStepAfterBlocks + kMostLevels;
constexpr int kColorStep = kTopLevelStep + 1;
constexpr int kRenderStep = kColorStep + 1;

uint64_t area_of(const Box& box) { return uint64_t{box.x1 - box.x0} * (box.y1 - box.y0); }
uint64_t bytes_of(const Surface& surface) {
  return area_of(surface.box) * sample_size(surface.storage);
}

// Leaves only the part `box` of a surface visible.
Surface cropped(Surface surface, const Rect& box) {
  surface.offset += ((box.y0 - surface.box.y0) * surface.stride + (box.x0 - surface.box.x0)) *
                    sample_size(surface.storage);
  surface.box = to_box(box);
  return surface;
}

// How many groups an item takes, and how many bytes they must read and write.
struct Demand {
  int64_t across;
  int64_t down;
  uint64_t bytes;
};

Demand demand_of(const LevelItem& item) {
  const Box& box = item.out.box;
  uint64_t bytes = bytes_of(item.out);
  for (const Surface& band : item.bands) bytes += bytes_of(band);
  return {ceil_div(ceil_div(box.x1, kLaneColumns) - box.x0 / kLaneColumns, kLevelGroupLanes),
          ceil_div(ceil_div(box.y1, 2) - box.y0 / 2, kLevelGroupPairs), bytes};
}

Demand demand_of(const PixelItem& item) {
  uint64_t bytes = 0;
  for (const ChannelItem& channel : std::span(item.channels, item.count)) {
    bytes += bytes_of(channel.source);
    if (channel.out.exists) bytes += area_of(item.box) * sample_size(channel.out.storage);
  }
  return {ceil_div(item.box.x1 - item.box.x0, kGroupSize),
          ceil_div(item.box.y1 - item.box.y0, kPixelGroupRows), bytes};
}

// Gives each item its groups.
template <class Item>
void record(Recording& recording, Command command, std::vector<Item>& items) {
  uint64_t total = 0;
  for (Item& item : items) {
    const Demand demand = demand_of(item);
    item.first_group = uint32_t(total);
    item.groups_across = uint32_t(demand.across);
    total += uint64_t(demand.across * demand.down);
    if (total > INT32_MAX) fail(ErrorKind::limit, "a tile is over the limit of one GPU launch");
    command.bytes_moved += demand.bytes;
  }
  command.groups = uint32_t(total);
  recording.launch(command, items);
}

KernelId wavelet_kernel(const LevelItem& item) {
  if (item.out.storage != kFloat)
    return item.out.storage == kInt32 ? KernelId::wavelet32 : KernelId::wavelet64;
  const auto is_wide = [](const Surface& band) { return band.storage == kInt64; };
  return std::any_of(item.bands, item.bands + 4, is_wide) ? KernelId::wavelet_float_wide
                                                          : KernelId::wavelet_float;
}

KernelId pixel_kernel(const PixelItem& item, bool plain) {
  if (plain) return item.in_floats ? KernelId::plain_pixels_float : KernelId::plain_pixels;
  return item.in_floats ? KernelId::pixels_float : KernelId::pixels;
}

void check_planes(const TilePlan& tile) {
  for (const Block& block : tile.table.blocks) {
    if (block.planes <= kMostDevicePlanes) continue;
    fail(ErrorKind::unsupported, "unsupported on a GPU: a code-block has ", block.planes,
         " bit-planes, and the most is ", kMostDevicePlanes);
  }
}

}  // namespace

void record_synthesis(Recording& recording, int step, std::vector<LevelItem>& items) {
  record(recording, {step, "wavelet", wavelet_kernel(items.front())}, items);
}

bool Task::has_tile() {
  try {
    if (!error && !next_ && (next_ = job.tiles.next())) check_planes(*next_);
  } catch (...) {
    error = std::current_exception();
  }
  return !error && next_;
}

template <class Item>
void Window::append(std::vector<Item>& list, const Item& item) {
  charge_.reserve_more(list, 1);
  list.push_back(item);
}

bool Window::add(Task& task, uint64_t most_bytes) {
  for (bool first = true; task.has_tile(); first = false) {
    if (!first && recording_.size() - recording_.extents[kOutput].size() >= most_bytes)
      return false;
    std::shared_ptr<TilePlan> tile = task.take_tile();
    add_tile(*tile, task.output);
    append(tiles_, {std::move(tile), &task, blocks_.size()});
  }
  if (task.error) return true;
  for (const PixelItem& item : task.output.render_items(palettes_))
    append(pixels_[{kRenderStep, pixel_kernel(item, false)}], item);
  task.output.record_download(recording_);
  append(ended_, std::cref(task));
  return true;
}

void Window::add_tile(const TilePlan& tile, const Output& output) {
  blocks_.reserve_more(tile.table.blocks.size());
  for (const ComponentGroup& group : tile.groups) {
    PixelItem item{.box = to_box(group.window),
                   .in_floats = !group.reversible,
                   .color_transform = group.color_transform};
    bool plain = true;
    for (const uint32_t component : group.components()) {
      ChannelItem& channel = item.channels[item.count++];
      bool narrow = false;
      channel.source = add_component(tile, component, group.window, narrow);
      output.aim(channel, component, group.window);
      plain &= narrow && channel.highest <= INT32_MAX / 2 && area_of(channel.source.box) > 0 &&
               channel.source.storage == (item.in_floats ? kFloat : kInt32);
    }
    append(pixels_[{kColorStep, pixel_kernel(item, plain)}], item);
  }
}

// Columns that are multiples of 8 start a sector, or in a narrow surface, those of `kLaneColumns` a
// run.
Surface add_surface(Recording& recording, const Rect& area, BufferId buffer, Storage storage) {
  const int64_t unit = area.width() >= 32 ? 8 : kLaneColumns;
  const int64_t margin = area.x0 % unit;
  const auto stride = uint64_t(round_up(margin + area.width(), unit));
  const uint64_t size = sample_size(storage);
  const uint64_t offset =
      recording.extents[buffer].add(saturating_mul(stride * size, uint64_t(area.height())));
  return {offset + margin * size, stride, to_box(area), 1, buffer, storage};
}

// Sets `narrow` if the samples, and any colour transform of them, fit 32 bits.
Surface Window::add_component(const TilePlan& tile, uint32_t component, const Rect& window,
                              bool& narrow) {
  std::array<LevelItem, kMostLevels + 1> levels;  // From the top down.
  int count = 0;
  uint64_t bound = 0;
  tile.for_each_level(component, window, [&](const LevelWindow& level) {
    const Resolution& resolution = *level.resolution;
    LevelItem& item = levels[count++] = {.out = {.box = to_box(level.output)},
                                         .resolution = to_box(resolution.rect)};
    for (uint32_t band = resolution.first_band; band < resolution.end_band(); ++band) {
      const Orientation orientation = tile.layout.bands[band].orientation;
      item.bands[orientation] = add_band(tile, resolution, band, level.needed(orientation), bound);
    }
  });

  const bool reversible = tile.layout.components[component].coding->reversible;
  const Storage storage = !reversible ? kFloat : fits_lifting(bound, 32) ? kInt32 : kInt64;
  narrow = storage != kInt64;
  Surface below = levels[count - 1].bands[kLL];
  for (int level = count - 2; level >= 0; --level) {
    LevelItem& item = levels[level];
    const Box box = item.out.box;
    item.bands[kLL] = below;
    below = item.out = add_surface(recording_, {box.x0, box.y0, box.x1, box.y1}, kWork, storage);
    if (area_of(box) > 0) append(levels_[{kTopLevelStep - level, wavelet_kernel(item)}], item);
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
  bound += uint64_t{1} << planes;

  const TileComponent& component = tile.layout.components[resolution.component];
  const bool wide =
      planes == kMostDevicePlanes && (!component.coding->reversible || component.roi_shift > 0);
  const Rect area = resolution.blocks.points(blocks.cells) & tile.layout.bands[band].rect;
  Surface surface = add_surface(recording_, area, kBands, wide ? kInt64 : kInt32);
  if (surface.stride > INT32_MAX) fail(ErrorKind::limit, "a band is too wide for a GPU");
  surface.scale = component.coding->reversible ? 1 : coefficient_scale(tile.layout.bands[band]);
  for (int64_t row = blocks.cells.y0; row < blocks.cells.y1; ++row) {
    for (int64_t column = blocks.cells.x0; column < blocks.cells.x1; ++column) {
      const Block& block = tile.table.blocks[blocks.index_of(column, row)];
      blocks_.add(
          {tile.code_of(resolution, band, block, column, row), wide, uint32_t(surface.stride),
           cropped(surface, resolution.blocks.cell(column, row) & area).offset},
          tile.table, block);
    }
  }
  return cropped(surface, needed);
}

void Window::seal(uint32_t group_capacity) {
  flags_ = blocks_.seal(group_capacity);
  for (auto& [key, items] : levels_) record_synthesis(recording_, key.first, items);
  const uint64_t palettes = recording_.place(palettes_);
  for (auto& [key, items] : pixels_) {
    for (PixelItem& item : items) {
      for (ChannelItem& channel : item.channels) channel.palette += palettes;
    }
    record(recording_, {key.first, key.first == kColorStep ? "colour" : "render", key.second},
           items);
  }
}

void Window::finish(const uint8_t* fetched, int threads) {
  size_t block = 0;
  for (const auto& [tile, task, end_block] : tiles_) {
    try {
      for (; block < end_block && !task->error; ++block) {
        if (fetched[flags_ + block] != 0)
          task->job.tiles.report_damaged_block(*tile, blocks_[block]);
      }
    } catch (...) {
      task->error = std::current_exception();
    }
    block = end_block;
  }
  for (const Task& task : ended_) {
    if (!task.error) task.output.unpack(fetched, threads);
  }
}

}  // namespace wavelane::gpu
