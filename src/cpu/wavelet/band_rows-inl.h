// Reads rows of a band, from its code-blocks or from the level below, as the wavelet's samples.
#if defined(WAVELANE_BAND_ROWS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WAVELANE_BAND_ROWS_INL_H
#undef WAVELANE_BAND_ROWS_INL_H
#else
#define WAVELANE_BAND_ROWS_INL_H
#endif

#include "cpu/kernels.hpp"
#include "cpu/wavelet/convert-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavelane::HWY_NAMESPACE {

/// Rows of samples in scratch memory.
template <class T>
struct Surface {
  Rect rect;
  T* data = nullptr;  ///< The sample at the top left of `rect`.
  size_t stride = 0;

  T* row(int64_t y) const { return data + (y - rect.y0) * stride; }
};

/// The part `needed` of a band that is stored in code-blocks.
template <class T>
class BlockRows {
 public:
  BlockRows() = default;
  BlockRows(const Strip& strip, const Resolution& resolution, uint32_t band, const Rect& needed,
            Scratch& scratch)
      : band_(strip.tile.layout.bands[band].rect),
        partition_(resolution.blocks),
        table_(&strip.tile.table.bands[band]),
        blocks_(strip.blocks.data()),
        needed_(needed),
        scale_(coefficient_scale(strip.tile.layout.bands[band])),
        runs_(scratch.take<Run>(partition_.cells(needed).width())) {}

  /// Fills `line` from a row. Where blocks have no data it is cleared only on entering a new row of
  /// blocks, so it must be the line of the last call, or be clear already.
  WL_INLINE void read(int64_t y, T* line) {
    if (y < top_ || y >= bottom_) {
      enter(y >> partition_.log_height);
      if (int64_t(run_count_) < partition_.cells(needed_).width())
        std::fill_n(line, needed_.width(), T{});
    }
    for (const Run* run = runs_; run != runs_ + run_count_; ++run) {
      visit_samples(run->data + (y - top_) * run->stride, run->size,
                    [&](const auto* from)
                        HWY_ATTR { convert_run(from, run->count, scale_, line + run->offset); });
    }
  }

 private:
  /// The needed columns of one block.
  struct Run {
    uint8_t* data;
    uint32_t stride;  ///< In bytes.
    uint32_t offset;  ///< In the line.
    uint16_t count;
    uint8_t size;
  };

  void enter(int64_t row) {
    const Rect cells = partition_.cells(needed_);
    run_count_ = 0;
    for (int64_t column = cells.x0; column < cells.x1; ++column) {
      const Rect block = partition_.cell(column, row) & band_;
      top_ = block.y0;
      bottom_ = block.y1;
      const BlockSamples& samples = blocks_[table_->index_of(column, row)];
      if (samples.data == nullptr) continue;
      const Rect part = block & needed_;
      runs_[run_count_++] = {samples.data + (part.x0 - block.x0) * samples.size,
                             uint32_t(samples.stride * samples.size),
                             uint32_t(part.x0 - needed_.x0), uint16_t(part.width()), samples.size};
    }
  }

  Rect band_;
  Partition partition_;
  const BandBlocks* table_ = nullptr;
  const BlockSamples* blocks_ = nullptr;
  Rect needed_;
  float scale_ = 1;
  Run* runs_ = nullptr;
  size_t run_count_ = 0;
  int64_t top_ = 0;  ///< The rows that the current blocks hold.
  int64_t bottom_ = 0;
};

}  // namespace wavelane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
