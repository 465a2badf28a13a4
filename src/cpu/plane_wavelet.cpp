// The low bands between levels lie in two buffers, which take turns.
#include "cpu/plane_wavelet.hpp"

#include "base/thread_pool.hpp"

namespace wavelane {

void transform_plane(const WaveletJob& job, Isa isa, int threads) {
  constexpr int64_t kStripPairs = 64;
  const auto room_for = [&](int level) {
    return job.pool.take(level < job.levels ? job.area.reduced(level).area() * sizeof(float) : 0,
                         job.budget);
  };
  const Buffer buffers[2] = {room_for(2), room_for(1)};
  const auto band = [&](int level, Orientation orientation) {
    const Rect place = job.place(level, orientation);
    return PlacedRect{job.band(level, orientation),
                      place.empty() ? nullptr : job.coefficients.at(place.x0, place.y0),
                      job.coefficients.row_stride};
  };
  const auto samples = [&](int level) {
    const Rect rect = job.area.reduced(level);
    if (level == 0) return PlacedRect{rect, job.samples.at(0, 0), job.samples.row_stride};
    if (level == job.levels) return band(level - 1, kLL);
    return PlacedRect{rect, reinterpret_cast<std::byte*>(buffers[level % 2].data()),
                      rect.width() * ptrdiff_t{sizeof(float)}};
  };

  for (int step = 0; step < job.levels; ++step) {
    const int index = job.forward ? step : job.levels - 1 - step;
    const PlaneLevel level{
        job,
        samples(index),
        {samples(index + 1), band(index, kHL), band(index, kLH), band(index, kHH)}};
    const Rect pairs = Partition{1, 1}.cells(level.samples.rect);
    parallel_for(threads, ceil_div(pairs.height(), kStripPairs), [&](size_t strip) {
      const int64_t first = pairs.y0 + int64_t(strip) * kStripPairs;
      Scratch scratch(job.pool, job.budget);
      kPlaneKernels[size_t(isa)](level, first, std::min(first + kStripPairs, pairs.y1), scratch);
    });
  }
}

}  // namespace wavelane
