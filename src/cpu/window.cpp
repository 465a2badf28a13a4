// Plans windows.
#include "cpu/window.hpp"

#include "coding/transforms.hpp"

namespace wavelane {
namespace {

// A window is full at this load. A classic coefficient counts 1, which makes 384 blocks of 64x64:
// fewer fill the lanes less evenly. HT batches need no such choice, and count more.
constexpr uint64_t kWindowLoad = 384 * 64 * 64;
constexpr uint64_t kHtWeight = 4;
constexpr uint64_t kSamplesPerLoad = 16;
constexpr uint64_t kTileLoad = kWindowLoad / 256;

constexpr int64_t kStripHeight = 128;
constexpr int64_t kStripWidth = 2048;

}  // namespace

std::unique_ptr<Window> WindowPlanner::next() {
  filling_ = std::make_unique<Window>(job_.pool, job_.budget);
  Window& window = *filling_;
  if (tile_) window.tiles.push_back(tile_);
  load_ = 0;
  bool more = find_work(window);
  if (!more) return nullptr;
  while (more && load_ < kWindowLoad) {
    add_strips(window);
    more = load_ >= kWindowLoad || find_work(window);
  }
  // Threads share a small picture only if its blocks are split among them.
  const bool alone = std::exchange(first_, false) && !more;
  window.batches = form_batches(window.jobs, isa_, alone ? threads_ : 1);
  return std::move(filling_);
}

bool WindowPlanner::find_work(Window& window) {
  if (!rest_.empty()) return true;
  if (!tile_ || next_group_ == tile_->plan->groups.size()) {
    tile_.reset();
    std::shared_ptr<TilePlan> plan = job_.tiles.next();
    if (!plan) return false;
    tile_ = std::make_shared<TileWork>();
    plan->charge.grow(tile_->blocks, plan->table.blocks.size());
    bands_.assign(plan->layout.bands.size(), {});
    load_ += kTileLoad;
    tile_->plan = std::move(plan);
    window.tiles.push_back(tile_);
    next_group_ = 0;
  }
  group_ = &tile_->plan->groups[next_group_++];
  rest_ = group_->window;
  return true;
}

void WindowPlanner::add_strips(Window& window) {
  // Strips end just short of where the filters would reach into the next row of blocks.
  const int64_t reach = 2 * lifting_delay(group_->reversible);
  Rect rows = rest_;
  rows.y1 = round_up(rows.y0 + reach + 1, kStripHeight) - reach;
  if (rows.y1 + reach >= rest_.y1) rows.y1 = rest_.y1;
  rest_.y0 = rows.y1;

  const TilePlan& plan = *tile_->plan;
  for (const uint32_t component : group_->components()) {
    plan.for_each_band(component, rest_,
                       [&](const Resolution& resolution, uint32_t band, const Rect& needed) {
                         bands_[band].first_wanted =
                             needed.empty() ? INT64_MAX : resolution.blocks.cells(needed).y0;
                       });
    plan.for_each_band(component, rows,
                       [&](const Resolution& resolution, uint32_t band, const Rect& needed) {
                         if (!needed.empty())
                           add_blocks(window, resolution, band, resolution.blocks.cells(needed).y1);
                       });
  }
  std::erase_if(live_, [&](LiveRows& live) {
    if (live.end_row > bands_[live.band].first_wanted) return false;
    window.retired.push_back(std::move(live.buffer));
    return true;
  });

  const int64_t pieces = ceil_div(rows.width(), kStripWidth);
  const int64_t width = round_up(ceil_div(rows.width(), pieces), 64);
  window.charge.reserve_more(window.strips, pieces);
  for (int64_t x = rows.x0; x < rows.x1; x += width) {
    window.strips.push_back(
        {tile_.get(), group_, {x, rows.y0, std::min(x + width, rows.x1), rows.y1}});
  }
  load_ += rows.area() * group_->count / kSamplesPerLoad;
}

void WindowPlanner::add_blocks(Window& window, const Resolution& resolution, uint32_t band,
                               int64_t end_row) {
  const TilePlan& plan = *tile_->plan;
  const BandBlocks& blocks = plan.table.bands[band];
  BandProgress& progress = bands_[band];
  const size_t first_job = window.jobs.size();
  uint64_t bytes = 0;
  for (int64_t row = std::max(progress.next_row, blocks.cells.y0); row < end_row; ++row) {
    for (int64_t column = blocks.cells.x0; column < blocks.cells.x1; ++column) {
      const size_t index = blocks.index_of(column, row);
      const Block& block = plan.table.blocks[index];
      if (block.passes == 0) continue;
      const BlockCode code = plan.code_of(resolution, band, block, column, row);
      BlockSamples& samples = tile_->blocks[index] = BlockSamples(code);
      window.charge.reserve_more(window.jobs, 1);
      window.jobs.push_back({code, &plan.table, &block, &samples, &plan});
      bytes += samples.bytes(code);
      load_ += samples.bytes(code) / samples.size * (block.ht ? kHtWeight : 1);
    }
  }
  progress.next_row = std::max(progress.next_row, end_row);
  if (bytes == 0) return;

  uint8_t* next = nullptr;
  if (end_row <= progress.first_wanted) {
    next = window.short_lived.take<uint8_t>(bytes);
  } else {
    live_.push_back({band, end_row, job_.pool.take(bytes, job_.budget)});
    next = live_.back().buffer.data();
  }
  for (const BlockJob& job : std::span(window.jobs).subspan(first_job)) {
    job.out->data = std::exchange(next, next + job.out->bytes(job.code));
  }
}

}  // namespace wavelane
