// Compares row by row, and sums in a fixed order.
#include "api/verify.hpp"

#include <cmath>
#include <numeric>

#include "api/vector_sink.hpp"
#include "base/thread_pool.hpp"
#include "plan/quantizer.hpp"
#include "wavelane/wavelane.hpp"

namespace wavelane {
namespace {

constexpr uint32_t kRowsInTask = 64;

void read_row(const Plane& plane, uint32_t y, std::vector<double>& row) {
  visit(plane.type, [&]<class T>(T) {
    const std::byte* from = plane.at(0, y);
    for (double& value : row)
      value = double(*reinterpret_cast<const T*>(std::exchange(from, from + plane.sample_stride)));
  });
}

double squared_error(const Plane& a, const Plane& b, int threads) {
  std::vector<double> sums(ceil_div(a.height, kRowsInTask));
  parallel_for(threads, sums.size(), [&](size_t task) {
    std::vector<double> first(a.width);
    std::vector<double> second(a.width);
    std::vector<double> columns(a.width);
    for (size_t y = task * kRowsInTask; y < std::min<size_t>((task + 1) * kRowsInTask, a.height);
         ++y) {
      read_row(a, uint32_t(y), first);
      read_row(b, uint32_t(y), second);
      for (size_t x = 0; x < columns.size(); ++x)
        columns[x] += (first[x] - second[x]) * (first[x] - second[x]);
    }
    sums[task] = std::accumulate(columns.begin(), columns.end(), 0.0);
  });
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

}  // namespace

double measure_psnr(const PreparedStream& stream, int layers, const ImageView& original,
                    int threads, Budget& budget) {
  VectorSink file(budget);
  file.begin(stream.size);
  stream.write(file);
  const Limits limits{.max_memory = budget.remaining(), .max_samples = UINT64_MAX};
  const Picture decoded = decode(Image::open(file.bytes, limits), {.layers = layers,
                                                                   .color = Color::raw,
                                                                   .strict = true,
                                                                   .layout = Layout::planar,
                                                                   .threads = threads,
                                                                   .device = Device::cpu,
                                                                   .limits = limits});
  double error = 0;
  double samples = 0;
  for (size_t c = 0; c < original.planes.size(); ++c) {
    const Channel& channel = decoded.shape().channels[c];
    error += squared_error(decoded.view().planes[c], original.planes[c], threads) /
             std::pow(peak_of({uint8_t(channel.precision)}), 2);
    samples += double(channel.width) * channel.height;
  }
  return -10 * std::log10(error / samples);
}

}  // namespace wavelane
