// Transforms a whole plane, a level at a time, in strips that threads share.
#pragma once

#include <array>

#include "cpu/isa.hpp"
#include "plan/wavelet_job.hpp"

namespace wavelane {

/// The samples of `rect`, in memory.
struct PlacedRect {
  Rect rect;
  std::byte* data;
  ptrdiff_t row_stride;

  template <class T>
  T* at(int64_t x, int64_t y) const {
    return reinterpret_cast<T*>(data + (y - rect.y0) * row_stride) + (x - rect.x0);
  }
};

struct PlaneLevel {
  const WaveletJob& job;
  PlacedRect samples;
  std::array<PlacedRect, 4> bands;
};

/// Takes the pairs of rows from `first` to `end`, in the job's direction.
using PlaneKernel = void(const PlaneLevel& level, int64_t first, int64_t end, Scratch& scratch);

extern const PerIsa<PlaneKernel> kPlaneKernels;

void transform_plane(const WaveletJob& job, Isa isa, int threads);

}  // namespace wavelane
