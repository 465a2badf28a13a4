// Synthesises a window of one component, and gives it out row by row.
//
// The lower levels are small enough to be made whole, in cache. Only the top level streams. Each
// level makes just the rows and columns that the next one reads, so any window costs its own area
// plus a thin border, and has the same samples as it would in a larger one.
#if defined(WAVELANE_SYNTHESIS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WAVELANE_SYNTHESIS_INL_H
#undef WAVELANE_SYNTHESIS_INL_H
#else
#define WAVELANE_SYNTHESIS_INL_H
#endif

#include <optional>

#include "cpu/wavelet/band_rows-inl.h"
#include "cpu/wavelet/lift-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavelane::HWY_NAMESPACE {

template <class T>
class Level {
 public:
  /// Warms the vertical lifting up, so that the next pair of rows is the output's first.
  Level(const Strip& strip, const LevelWindow& window, const Surface<T>& below, Scratch& scratch)
      : rect_(window.resolution->rect),
        below_(below),
        first_pair_((window.output.x0 >> 1) - kDelay<T>),
        next_pair_((window.output.y0 >> 1) - kDelay<T>) {
    const int64_t pairs = ((window.output.x1 - 1) >> 1) + kDelay<T> + 1 - first_pair_;
    count_ = round_up(size_t(pairs), kLanes<T>);
    lead_ = 4 * kDelay<T> + (window.output.x0 & 1);
    zeros_ = zeroed_line(scratch);
    for (const Orientation orientation : {kLL, kHL, kLH, kHH}) {
      Input& input = inputs_[orientation];
      input.needed = window.needed(orientation);
      input.line = zeroed_line(scratch);
      plan_extension(input, orientation & 1, pairs);
      if (orientation == kLL) continue;
      const Resolution& resolution = *window.resolution;
      input.blocks = {strip, resolution, resolution.first_band + orientation - 1, input.needed,
                      scratch};
    }
    saved_ = reinterpret_cast<Vec<T>*>(scratch.take_zeroed<T>(count_ * kSavedVectors<T>));
    pair_ = scratch.take_zeroed<T>(2 * row_size());
    for (int i = 0; i < 2 * kDelay<T>; ++i) next_rows(pair_);
  }

  /// Samples in a row as it is written. The output's first column is at `lead()`.
  size_t row_size() const { return 2 * count_ + kLanes<T>; }
  size_t lead() const { return lead_; }
  /// Room for two rows.
  T* pair() const { return pair_; }

  WL_INLINE void next_rows(T* rows) {
    const int64_t low = mirror(2 * next_pair_, rect_.y0, rect_.y1);
    const int64_t high = mirror(2 * next_pair_ + 1, rect_.y0, rect_.y1);
    ++next_pair_;
    const T* const bands[4] = {read(kLL, low), read(kHL, low), read(kLH, high), read(kHH, high)};
    lift_rows<T>(bands, count_, saved_, rows, rows + row_size());
  }

 private:
  struct Input {
    Rect needed;
    BlockRows<T> blocks;
    T* line;  ///< Starts at `first_pair_`. Entries that no output depends on stay zero.
    /// The symmetric extension: which entries are copies of which.
    std::array<std::array<uint32_t, 2>, 2 * kDelay<T> + 2> copies;
    size_t copy_count = 0;
  };

  T* zeroed_line(Scratch& scratch) const { return scratch.take_zeroed<T>(count_ + kLanes<T>); }

  void plan_extension(Input& input, int parity, int64_t pairs) {
    const auto consider = [&](int64_t pair) {
      const int64_t position = 2 * pair + parity;
      if (position >= rect_.x0 && position < rect_.x1) return;
      const int64_t source = mirror(position, rect_.x0, rect_.x1) >> 1;
      if (source < input.needed.x0 || source >= input.needed.x1) return;
      input.copies[input.copy_count++] = {uint32_t(pair - first_pair_),
                                          uint32_t(source - first_pair_)};
    };
    // Only the delay's worth of pairs at each end, and the output's own end pairs, can lie outside.
    const int64_t edge = kDelay<T> + 1;
    for (int64_t i = 0; i < pairs; i = i + 1 == edge ? std::max(edge, pairs - edge) : i + 1) {
      consider(first_pair_ + i);
    }
  }

  WL_INLINE const T* read(Orientation orientation, int64_t position) {
    Input& input = inputs_[orientation];
    const int64_t y = position >> 1;
    if (!input.needed.contains(input.needed.x0, y)) return zeros_;
    T* samples = input.line + (input.needed.x0 - first_pair_);
    if (orientation == kLL) {
      convert_run(below_.row(y), input.needed.width(), kLowGain * kLowGain, samples);
    } else {
      input.blocks.read(y, samples);
    }
    for (size_t i = 0; i < input.copy_count; ++i) {
      input.line[input.copies[i][0]] = input.line[input.copies[i][1]];
    }
    return input.line;
  }

  Rect rect_;
  Surface<T> below_;
  int64_t first_pair_;  ///< Of the columns that are lifted.
  int64_t next_pair_;   ///< Of the rows to take in.
  size_t count_;
  size_t lead_;
  Input inputs_[4];
  const T* zeros_;
  Vec<T>* saved_;
  T* pair_;
};

template <class T>
class Synthesis {
 public:
  Synthesis(const Strip& strip, uint32_t component, Scratch& scratch) : y_(strip.rect.y0) {
    std::array<LevelWindow, kMostLevels + 1> windows;
    size_t count = 0;
    strip.tile.for_each_level(component, strip.rect,
                              [&](const LevelWindow& window) { windows[count++] = window; });

    surface_ = read_lowest(strip, windows[count - 1], scratch);
    for (size_t i = count - 1; i-- > 0;) {
      const Rect& output = windows[i].output;
      if (output.empty()) continue;
      top_.emplace(strip, windows[i], surface_, scratch);
      if (i == 0) break;
      const auto pairs = size_t(((output.y1 - 1) >> 1) - (output.y0 >> 1) + 1);
      const size_t stride = top_->row_size();
      T* rows = scratch.take<T>(2 * pairs * stride);
      for (size_t pair = 0; pair < pairs; ++pair) top_->next_rows(rows + 2 * pair * stride);
      surface_ = {output, rows + (output.y0 & 1) * stride + top_->lead(), stride};
    }
    if (top_ && (y_ & 1) != 0) top_->next_rows(top_->pair());
  }

  /// The caller may change the row, and read and write up to a vector past its end.
  WL_INLINE T* next_row() {
    const int64_t y = y_++;
    if (!top_) return surface_.row(y);
    if ((y & 1) == 0) top_->next_rows(top_->pair());
    return top_->pair() + (y & 1) * top_->row_size() + top_->lead();
  }

 private:
  static Surface<T> read_lowest(const Strip& strip, const LevelWindow& window, Scratch& scratch) {
    const Rect& rect = window.output;
    if (rect.empty()) return {};
    const size_t stride = round_up(size_t(rect.width()), kLanes<T>);
    const Surface<T> surface{rect, scratch.take_zeroed<T>(stride * rect.height() + kLanes<T>),
                             stride};
    BlockRows<T> blocks(strip, *window.resolution, window.resolution->first_band, rect, scratch);
    for (int64_t y = rect.y0; y < rect.y1; ++y) blocks.read(y, surface.row(y));
    return surface;
  }

  Surface<T> surface_;
  std::optional<Level<T>> top_;
  int64_t y_;
};

}  // namespace wavelane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
