// A GPU window: whole tiles, turned into the items and the launches that decode them.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <vector>

#include "gpu/output.hpp"

namespace wavelane::gpu {

struct Command {
  const char* stage;
  KernelId kernel;
  uint32_t groups;
  uint64_t items;
  uint32_t count;
};

class Window {
 public:
  Window(const Output& output, Budget& budget) : output_(output), charge_(budget) {}

  void add_tile(std::shared_ptr<TilePlan> tile);
  /// After the last tile of the job.
  void add_rendering();
  /// About how much device memory it takes so far.
  uint64_t size() const { return input_.size() + bands_.size() + work_.size(); }

  /// Orders the work and places the items. Nothing can be added afterwards.
  void seal(uint32_t group_capacity);
  uint64_t size_of(BufferId buffer) const;
  const std::vector<Command>& commands() const { return commands_; }
  /// Writes the content of `kInput`.
  void write_input(uint8_t* input, int threads) const;

  /// Where the blocks' damage flags are in `kBands`.
  ByteRange flags() const { return flags_; }
  void report_damage(const uint8_t* flags, TileLoader& loader) const;

 private:
  struct Job {
    BlockItem item;
    const TilePlan* tile;
    const Block* block;
  };

  Surface add_band(const TilePlan& tile, const Resolution& resolution, uint32_t band,
                   const Rect& needed, uint64_t& bound);
  void add_block(const TilePlan& tile, const Block& block, BlockItem item);
  Surface add_component(const TilePlan& tile, uint32_t component, const Rect& window);
  void seal_blocks(std::span<Job> jobs, uint64_t items, uint32_t group_capacity);
  void seal_pixels(std::vector<PixelItem>& items, const char* stage);
  /// `list` must stay as it is until the input is written.
  template <class Item>
  uint64_t place(const std::vector<Item>& list);

  const Output& output_;
  Charge charge_;
  Extent input_;
  Extent bands_;
  Extent work_;
  ByteRange flags_;
  std::vector<std::shared_ptr<TilePlan>> tiles_;
  std::vector<Job> jobs_;
  uint64_t job_items_ = 0;
  std::array<std::vector<BlockGroup>, 2> groups_;  ///< Classic, and HT.
  /// By level, counted up to 0 for the top, and by kernel.
  std::map<std::pair<int, KernelId>, std::vector<LevelItem>> levels_;
  std::vector<PixelItem> pixels_;
  std::vector<PixelItem> rendering_;
  std::vector<int64_t> palettes_;
  std::vector<std::pair<uint64_t, std::span<const std::byte>>> placed_;
  std::vector<Command> commands_;
};

}  // namespace wavelane::gpu
