// A GPU window: whole tiles, turned into the recording that decodes them.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "gpu/block_list.hpp"
#include "gpu/output.hpp"

namespace wavelane::gpu {

class Window {
 public:
  Window(const Output& output, Budget& budget)
      : output_(output), charge_(budget), blocks_(recording_, charge_) {}

  void add_tile(std::shared_ptr<TilePlan> tile);
  /// After the last tile of the job.
  void add_rendering();
  /// About how much device memory it takes so far.
  uint64_t size() const {
    return recording_.input.size() + recording_.bands.size() + recording_.work.size();
  }

  /// Finishes the recording. Returns the blocks' damage flags in `kBands`.
  ByteRange seal(uint32_t group_capacity);
  const Recording& recording() const { return recording_; }
  void report_damage(std::span<const uint8_t> flags, TileLoader& loader) const;

 private:
  Surface add_component(const TilePlan& tile, uint32_t component, const Rect& window);
  Surface add_band(const TilePlan& tile, const Resolution& resolution, uint32_t band,
                   const Rect& needed, uint64_t& bound);
  void record_pixels(const char* stage, std::vector<PixelItem>& items);

  const Output& output_;
  Charge charge_;
  Recording recording_;
  BlockList blocks_;
  std::vector<std::shared_ptr<TilePlan>> tiles_;
  std::vector<std::pair<const TilePlan*, const Block*>> origins_;  ///< Of each block.
  /// By level, counted up to 0 for the top, and by kernel.
  std::map<std::pair<int, KernelId>, std::vector<LevelItem>> levels_;
  std::vector<PixelItem> pixels_;
  std::vector<PixelItem> rendering_;
  std::vector<int64_t> palettes_;
};

}  // namespace wavelane::gpu
