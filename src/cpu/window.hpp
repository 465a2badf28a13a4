// Cuts a job into windows: the CPU's unit of work and of memory.
//
// A window is some strips of the output, and the rows of code-blocks that they are the first to
// read. It is large enough to fill the lanes with like blocks, across bands, components, levels and
// tiles, and small enough to stay in cache. Coefficients are freed after the last strip to read
// them.
#pragma once

#include <memory>
#include <vector>

#include "cpu/batches.hpp"
#include "plan/backend.hpp"

namespace wavelane {

struct TileWork {
  std::shared_ptr<TilePlan> plan;
  std::vector<BlockSamples> blocks;  ///< In step with its block table.
};

struct StripTask {
  const TileWork* tile;
  const ComponentGroup* group;
  Rect rect;
};

/// Its strips may read the blocks of any earlier window, so windows must be destroyed in order.
struct Window {
  Window(BufferPool& pool, Budget& budget) : charge(budget), short_lived(pool, budget) {}

  std::vector<std::shared_ptr<TileWork>> tiles;
  std::vector<BlockJob> jobs;
  std::vector<std::span<const BlockJob>> batches;
  std::vector<StripTask> strips;
  Charge charge;
  Scratch short_lived;          ///< Coefficients that no later window reads.
  std::vector<Buffer> retired;  ///< The same, from earlier windows.
};

class WindowPlanner {
 public:
  WindowPlanner(const DecodeJob& job, Isa isa, int threads)
      : job_(job), isa_(isa), threads_(threads) {}

  /// Null after the last.
  std::unique_ptr<Window> next();

 private:
  /// Rows of a band's blocks that strips to come still need.
  struct LiveRows {
    uint32_t band;
    int64_t end_row;
    Buffer buffer;
  };

  struct BandProgress {
    int64_t next_row = 0;      ///< The first row of blocks that no window has.
    int64_t first_wanted = 0;  ///< The first row that strips to come need.
  };

  bool find_work(Window& window);
  void add_strips(Window& window);
  void add_blocks(Window& window, const Resolution& resolution, uint32_t band, int64_t end_row);

  const DecodeJob& job_;
  Isa isa_;
  int threads_;
  bool first_ = true;
  /// Held here, not by `next`: if planning throws, it may own buffers that earlier windows still
  /// use.
  std::unique_ptr<Window> filling_;
  uint64_t load_ = 0;  ///< Of the window being filled; see `kWindowLoad`.

  std::shared_ptr<TileWork> tile_;
  size_t next_group_ = 0;
  const ComponentGroup* group_ = nullptr;
  Rect rest_;  ///< Of the group's window.
  std::vector<BandProgress> bands_;
  std::vector<LiveRows> live_;
};

}  // namespace wavelane
