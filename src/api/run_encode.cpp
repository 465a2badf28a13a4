// Sets an encode up, runs it, checks it, and writes the file.
#include "api/run_encode.hpp"

#include <cmath>
#include <sstream>

#include "api/encode_request.hpp"
#include "api/planes.hpp"
#include "api/vector_sink.hpp"
#include "api/verify.hpp"
#include "base/thread_pool.hpp"
#include "container/box_writer.hpp"
#include "packets/stream_writer.hpp"
#include "plan/rate_control.hpp"
#include "plan/rate_model.hpp"

namespace wavelane {
namespace {

void check_input(const Shape& shape, const ImageView& in) {
  check_planes(shape, in, "input");
  for (const Plane& plane : in.planes) {
    if (plane.type >= SampleType::f32)
      fail(ErrorKind::invalid, "only integer samples can be encoded");
  }
}

// Rounded towards the reachable side, so that the figure can be asked for as it stands.
std::string figure(double value, bool round_up) {
  const double unit = std::pow(10, std::floor(std::log10(std::max(value, 1e-9))) - 3);
  std::ostringstream out;
  out.imbue(std::locale::classic());
  out << (round_up ? std::ceil(value / unit) : std::floor(value / unit)) * unit;
  return out.str();
}

std::string size_in_unit(uint64_t bytes, const Shape& shape, Unit unit) {
  double bits = 0;
  double pixels = 0;
  for (const Channel& channel : shape.channels) {
    const double area = double(channel.width) * channel.height;
    bits += area * channel.precision;
    pixels = std::max(pixels, area);
  }
  const std::string plain = text(bytes, " bytes");
  if (unit == Unit::ratio)
    return text(plain, ", a ratio of ", figure(bits / 8 / double(bytes), false));
  if (unit == Unit::bits_per_pixel)
    return text(plain, ", or ", figure(8 * double(bytes) / pixels, true), " bits per pixel");
  return plain;
}

void check_targets(const Shape& shape, const EncodePlan& plan, Unit unit,
                   const RateResult& result) {
  for (size_t layer = 0; layer < plan.layers.size(); ++layer) {
    const LayerTarget& target = plan.layers[layer];
    const auto refuse = [&](const std::string& nearest) {
      fail(ErrorKind::invalid, "the target",
           plan.layers.size() > 1 ? text(" of layer ", layer + 1) : "",
           " cannot be reached; the nearest is ", nearest);
    };
    const uint64_t bytes = result.layers[layer].bytes + plan.box_bytes;
    if (target.bytes && bytes > *target.bytes)
      refuse(size_in_unit(bytes, shape, unit) + ", which is headers alone");
    if (!target.psnr) continue;
    const double psnr = psnr_of(result.layers[layer].error, plan.spec.size);
    if (psnr < *target.psnr - 0.01) refuse(figure(psnr, false) + " dB");
  }
}

}  // namespace

EncodeReport run_encode(const Shape& shape, const ImageView& in, const EncodeOptions& options,
                        Backend& backend, BufferPool& pool, Budget& budget, Sink& out) {
  const Stopwatch watch;
  EncodeRequest request = make_encode_request(shape, options);
  const EncodePlan& plan = request.plan;
  check_input(shape, in);
  const int threads = resolve_threads(options.threads);
  Profile profile(options.profile);

  CodedImage image(plan.spec, budget);
  while (image.tiles.size() < plan.spec.size.tile_count()) image.add_tile();
  const RateResult result = code_to_targets(
      plan, {image, in, {}, plan.roi, false, threads, pool, budget, profile}, backend);
  check_targets(shape, plan, options.unit, result);
  PreparedStream stream;
  profile.time("packets", [&] { stream = prepare_stream(image, threads, budget); });

  std::vector<uint8_t>& boxes = request.boxes;
  if (!boxes.empty())
    std::ranges::copy(codestream_box_header(stream.size), std::back_inserter(boxes));
  EncodeReport report{.size = boxes.size() + stream.size,
                      .exact = result.exact,
                      .warnings = request.warnings,
                      .device_note = backend.describe()};
  for (const LayerResult& layer : result.layers)
    report.layer_sizes.push_back(boxes.size() + layer.bytes);
  // Under these two the error that was minimised is not the picture's own.
  if (result.measured && !result.exact && !plan.visual_weights && !plan.roi) {
    report.psnr = psnr_of(result.layers.back().error, plan.spec.size);
  }

  const auto write = [&](Sink& sink) {
    sink.begin(report.size);
    sink.write(boxes);
    stream.write(sink);
  };
  if (options.verify) {
    VectorSink file(budget);
    write(file);
    Limits limits = options.limits;
    limits.max_memory = budget.remaining();
    profile.time("verify", [&] { report.psnr = measure_psnr(file.bytes, in, threads, limits); });
    report.verified = true;
    report.exact = report.psnr == HUGE_VAL;
    if (result.exact && !report.exact)
      fail(ErrorKind::invalid, "verification failed: the result is not lossless");
  }
  if (report.psnr == HUGE_VAL) report.psnr.reset();
  profile.time("write", [&] { write(out); });
  profile.add("encode", "cpu", watch.seconds(), true);
  report.stages = profile.stages();
  return report;
}

}  // namespace wavelane
