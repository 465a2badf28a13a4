// Plans a GPU window on the host. Every range that a kernel touches is laid out here.
#include "gpu/window.hpp"

#include <bit>
#include <cstring>

#include "base/thread_pool.hpp"
#include "coding/ht_refine.hpp"
#include "gpu/kernels/wavelet.hpp"

namespace wavelane::gpu {
namespace {

constexpr int kMostDevicePlanes = 31;

bool is_ht(const BlockCode& code) { return (code.style & kHt) != 0; }

int segment_count(const BlockCode& code) {
  return is_ht(code) ? 2 : segment_of(code.style, code.passes - 1) + 1;
}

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
    for (uint32_t i = 0; i < resolution.band_count(); ++i) {
      const uint32_t band = resolution.first_band + i;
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
    out = {work_.add(saturating_mul(samples, storage == kInt64 ? 8 : 4)),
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
  const uint64_t offset = bands_.add(saturating_mul(area.area(), size));
  const auto stride = uint32_t(area.width());
  for (int64_t row = blocks.cells.y0; row < blocks.cells.y1; ++row) {
    for (int64_t column = blocks.cells.x0; column < blocks.cells.x1; ++column) {
      const Block& block = tile.table.blocks[blocks.index_of(column, row)];
      if (block.passes == 0) continue;
      const Rect rect = resolution.blocks.cell(column, row) & area;
      add_block(tile, block,
                {tile.code_of(resolution, band, block, column, row), wide, stride,
                 offset + area.index_of(rect.x0, rect.y0) * size});
    }
  }
  return {
      offset + area.index_of(needed.x0, needed.y0) * size, to_box(needed), stride,
      coefficient_scale(tile.layout.bands[band]),          kBands,         wide ? kInt64 : kInt32};
}

void Window::add_block(const TilePlan& tile, const Block& block, BlockItem item) {
  const BlockCode& code = item.code;
  item.segments = input_.add(block.bytes + 8 * segment_count(code));
  item.stream = work_.add(block.bytes + 16);
  if (is_ht(code)) {
    const int quads = (code.width + 1) / 2 * ((code.height + 1) / 2);
    item.quads = work_.add(sizeof(uint16_t) * (quads + ht_refine_scratch(code.width)));
  }
  charge_.reserve_more(jobs_, 1);
  jobs_.push_back({item, &tile, &block});
}

template <class Item>
uint64_t Window::place(const std::vector<Item>& list) {
  const auto bytes = std::as_bytes(std::span(list));
  return placed_.emplace_back(input_.add(bytes.size()), bytes).first;
}

void Window::seal(uint32_t group_capacity) {
  // Classic before HT, like shapes together, and the longest first.
  const auto key = [](const Job& job) {
    const BlockCode& code = job.item.code;
    return uint64_t{is_ht(code) ? 0U : 1U} << 63 | uint64_t{shape_class(code)} << 48 |
           uint64_t{code.passes} << 32 | job.block->bytes;
  };
  std::sort(jobs_.begin(), jobs_.end(),
            [&](const Job& a, const Job& b) { return key(a) > key(b); });
  flags_.begin = bands_.add(jobs_.size());
  flags_.end = flags_.begin + jobs_.size();
  for (size_t i = 0; i < jobs_.size(); ++i) jobs_[i].item.damaged = flags_.begin + i;

  job_items_ = input_.add(jobs_.size() * sizeof(BlockItem));
  const auto classic = size_t(std::count_if(jobs_.begin(), jobs_.end(),
                                            [](const Job& job) { return !is_ht(job.item.code); }));
  seal_blocks(std::span(jobs_).first(classic), job_items_, group_capacity);
  seal_blocks(std::span(jobs_).subspan(classic), job_items_ + classic * sizeof(BlockItem),
              group_capacity);

  for (auto& [level, items] : levels_) {
    const int pairs = level_group_pairs(level.second != KernelId::wavelet_float);
    const uint32_t groups = assign_groups(items, [&](const LevelItem& item) {
      const Box& box = item.out.box;
      return std::pair(ceil_div(ceil_div(box.x1, 2) - box.x0 / 2, pairs),
                       ceil_div(ceil_div(box.y1, 2) - box.y0 / 2, kLevelGroupPairs));
    });
    commands_.push_back({"wavelet", level.second, groups, place(items), uint32_t(items.size())});
  }
  seal_pixels(pixels_, "colour");
  const uint64_t palettes = place(palettes_);
  for (PixelItem& item : rendering_) {
    for (ChannelItem& channel : item.channels) channel.palette += palettes;
  }
  seal_pixels(rendering_, "render");
}

// Lanes of a group wait for one another, so they share one only as far as the device is too small
// to give each block its own.
void Window::seal_blocks(std::span<Job> jobs, uint64_t items, uint32_t group_capacity) {
  if (jobs.empty()) return;
  const bool ht = is_ht(jobs[0].item.code);
  const auto lanes =
      size_t(std::min<int64_t>(ceil_div(int64_t(jobs.size()), group_capacity), kGroupSize));
  std::vector<BlockGroup>& groups = groups_[ht ? 1 : 0];
  for (size_t i = 0; i < jobs.size(); ++i) {
    const BlockCode& code = jobs[i].item.code;
    if (i == 0 || groups.back().count == lanes ||
        shape_class(code) != shape_class(jobs[i - 1].item.code)) {
      charge_.grow(groups, 1);
      groups.back().blocks = items + i * sizeof(BlockItem);
    }
    BlockGroup& group = groups.back();
    ++group.count;
    group.words = std::max<uint16_t>(group.words, (code.width + 7) / 8);
    group.stripes = std::max<uint16_t>(group.stripes, (code.height + 3) / 4);
    group.passes = std::max(group.passes, code.passes);
  }

  const uint64_t placed = place(groups);
  const auto count = uint32_t(groups.size());
  if (ht) {
    commands_.push_back({"ht quads", KernelId::ht_quads, count, placed, count});
    commands_.push_back({"ht magnitudes", KernelId::ht_magsgn, uint32_t(jobs.size()), items,
                         uint32_t(jobs.size())});
    commands_.push_back({"ht refinement", KernelId::ht_finish, count, placed, count});
    return;
  }
  for (BlockGroup& group : groups)
    group.state = work_.add(sizeof(uint32_t) * classic_state_words(group) * group.count);
  commands_.push_back({"classic blocks", KernelId::classic, count, placed, count});
}

void Window::seal_pixels(std::vector<PixelItem>& items, const char* stage) {
  const uint32_t groups = assign_groups(items, [](const PixelItem& item) {
    return std::pair(ceil_div(item.box.x1 - item.box.x0, kGroupSize),
                     ceil_div(item.box.y1 - item.box.y0, kPixelGroupRows));
  });
  if (groups > 0)
    commands_.push_back({stage, KernelId::pixels, groups, place(items), uint32_t(items.size())});
}

uint64_t Window::size_of(BufferId buffer) const {
  return (buffer == kInput ? input_ : buffer == kBands ? bands_ : work_).size();
}

void Window::write_input(uint8_t* input, int threads) const {
  for (const auto& [offset, bytes] : placed_)
    std::copy(bytes.begin(), bytes.end(), reinterpret_cast<std::byte*>(input + offset));
  constexpr size_t kJobsPerTask = 512;
  parallel_for(threads, (jobs_.size() + kJobsPerTask - 1) / kJobsPerTask, [&](size_t task) {
    for (size_t i = task * kJobsPerTask; i < std::min((task + 1) * kJobsPerTask, jobs_.size());
         ++i) {
      const auto& [item, tile, block] = jobs_[i];
      std::memcpy(input + job_items_ + i * sizeof item, &item, sizeof item);
      uint8_t* next = input + item.segments;
      for (int segment = 0; segment < segment_count(item.code); ++segment) {
        const auto size = uint32_t(tile->table.segment_size(*block, segment));
        std::memcpy(next, &size, sizeof size);
        tile->table.copy_segment(*block, segment, next + sizeof size);
        next += sizeof size + round_up(size, 4);
      }
    }
  });
}

void Window::report_damage(const uint8_t* flags, TileLoader& loader) const {
  for (size_t i = 0; i < jobs_.size(); ++i) {
    if (flags[i] != 0) loader.report_damaged_block(*jobs_[i].tile, *jobs_[i].block);
  }
}

}  // namespace wavelane::gpu
