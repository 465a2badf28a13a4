// Compares rows as they are decoded, and sums in an order that does not depend on how they come.
#include "api/verify.hpp"

#include <cmath>
#include <numeric>

#include "api/run_decode.hpp"
#include "api/vector_sink.hpp"
#include "cpu/cpu_backend.hpp"
#include "plan/quantizer.hpp"

namespace wavelane {
namespace {

// Separate sums let the compiler use vectors.
constexpr size_t kRun = 256;
using SampleRun = std::array<double, kRun>;

void read_run(const Plane& plane, size_t x0, uint32_t y, size_t count, SampleRun& run) {
  visit(plane.type, [&]<class T>(T) {
    const std::byte* from = plane.at(ptrdiff_t(x0), y);
    for (size_t x = 0; x < count; ++x, from += plane.sample_stride)
      run[x] = double(*reinterpret_cast<const T*>(from));
  });
}

double squared_error(const Plane& a, const Plane& b, uint32_t y) {
  SampleRun first;
  SampleRun second;
  SampleRun sums{};
  for (size_t x0 = 0; x0 < a.width; x0 += kRun) {
    const size_t count = std::min(kRun, a.width - x0);
    read_run(a, x0, y, count, first);
    read_run(b, x0, y, count, second);
    for (size_t x = 0; x < count; ++x) sums[x] += (first[x] - second[x]) * (first[x] - second[x]);
  }
  return std::accumulate(sums.begin(), sums.begin() + std::min<size_t>(kRun, a.width), 0.0);
}

class Comparer final : public RowSink {
 public:
  Comparer(const Shape& shape, const EncodeJob& job, const ImageView& original)
      : shape_(shape), in_(job.rows), original_(original), charge_(job.budget) {
    charge_.grow(errors_, row_count(shape));
    if (in_ != nullptr) in_->ring.reserve(in_->ring.rows_in(1 << 20));
  }

  void write(Rows rows, const ImageView& band) override {
    if (in_ == nullptr) return compare(rows, band, rows, band_of(original_, rows));
    for (Rows piece{rows.first, rows.first}; piece.end < rows.end;) {
      piece = in_->ring.unbroken(
          {piece.end, piece.end + std::min(rows.end - piece.end, in_->ring.capacity())});
      const ImageView original = in_->ring.band(piece);
      in_->source.read(piece, original);
      compare(rows, band, piece, original);
    }
  }

  /// In squares of each channel's peak.
  double error() const { return std::accumulate(errors_.begin(), errors_.end(), 0.0); }

 private:
  void compare(Rows rows, const ImageView& band, Rows piece, const ImageView& original) {
    const auto total = uint32_t(errors_.size());
    for (size_t c = 0; c < band.planes.size(); ++c) {
      const Channel& channel = shape_.channels[c];
      const Rows own = rows_of_channel(piece, channel.height, total);
      if (channel.width == 0 || own.count() == 0) continue;
      Plane decoded = band.planes[c];
      decoded.data = decoded.at(0, own.first - rows_of_channel(rows, channel.height, total).first);
      const double peak = peak_of({uint8_t(channel.precision)});
      for (uint32_t y = 0; y < own.count(); ++y) {
        errors_[picture_row(own.first + y, channel.height, total)] +=
            squared_error(decoded, original.planes[c], y) / (peak * peak);
      }
    }
  }

  const Shape& shape_;
  RowInput* in_;
  const ImageView& original_;
  Charge charge_;
  std::vector<double> errors_;  ///< For each row of the picture.
};

}  // namespace

double measure_psnr(const PreparedStream& stream, int layers, const EncodeJob& job,
                    const ImageView& original) {
  VectorSink file(job.budget);
  file.begin(stream.size);
  stream.write(file);
  DecodeOptions options{.layers = layers,
                        .color = Color::raw,
                        .strict = true,
                        .threads = job.threads,
                        .limits = {.max_memory = job.budget.remaining(), .max_samples = UINT64_MAX},
                        .progress = job.profile.progress.nested("verify")};
  const ImageState image(memory_source(file.bytes), options.limits);
  const Request request = make_request(image, options);
  Comparer comparer(request.shape, job, original);
  options.limits.max_memory = job.budget.remaining();
  run_decode(image, options, request, {comparer, Layout::planar, job.rows == nullptr},
             *make_cpu_backend(chosen_isa()), job.pool);
  return -10 * std::log10(comparer.error() / double(job.sample_count()));
}

}  // namespace wavelane
