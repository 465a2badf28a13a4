// What a wavelet transform of one plane hands to a back end.
#pragma once

#include "base/buffer_pool.hpp"
#include "coding/transforms.hpp"
#include "layout/tile_layout.hpp"
#include "wavelane/view.hpp"

namespace wavelane {

struct WaveletJob {
  bool forward;
  Plane
      samples;  ///< Of 32-bit integers for 5/3 or floats for 9/7, in rows with no gaps. Not empty.
  Plane coefficients;
  Rect area;   ///< Of the samples, on the grid.
  int levels;  ///< They count from 0, the finest.
  bool on_device;
  void* stream;
  int threads;
  BufferPool& pool;
  Budget& budget;

  bool reversible() const { return samples.type != SampleType::f32; }

  /// On the grid of that band.
  Rect band(int level, Orientation orientation) const {
    return band_part(area.reduced(level), orientation);
  }

  /// In the plane of coefficients.
  Rect place(int level, Orientation orientation) const {
    const Rect low = band(level, kLL);
    const Rect own = band(level, orientation);
    const int64_t x = (orientation & kHL) != 0 ? low.width() : 0;
    const int64_t y = (orientation & kLH) != 0 ? low.height() : 0;
    return {x, y, x + own.width(), y + own.height()};
  }

  /// What a 9/7 band is multiplied by after analysis, or before synthesis.
  float gain(Orientation orientation) const {
    if (orientation == kHL || orientation == kLH) return 1;
    return (orientation == kHH) == forward ? kLowGain * kLowGain : 1 / (kLowGain * kLowGain);
  }
};

}  // namespace wavelane
