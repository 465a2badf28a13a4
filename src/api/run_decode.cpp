// Sets a job up, runs it, and reports.
#include "api/run_decode.hpp"

#include "api/srgb.hpp"
#include "base/thread_pool.hpp"
#include "wavelane/wavelane.hpp"

namespace wavelane {
namespace {

Warnings warnings_before_tiles(const ImageState& image, bool strict, Profile& profile) {
  Warnings warnings(strict);
  warnings.add(image.info.warnings);
  profile.time("index", [&] { warnings.add(image.codestream->tiles().warnings()); });
  return warnings;
}

}  // namespace

Decoding::Decoding(const ImageState& image, const DecodeOptions& options, const Request& request,
                   BufferPool& pool, Budget& budget, Profile& profile)
    : image_(image),
      request_(request),
      budget_(budget),
      warnings_(warnings_before_tiles(image, options.strict, profile)),
      tiles_(*image.codestream, request.plan, options.partial, pool, budget, warnings_) {}

DecodeJob Decoding::start(const ImageView& out, int threads, BufferPool& pool, Profile& profile) {
  if (request_.srgb) {
    samples_ = pool.take(packed_size(request_.srgb->source), budget_);
    picture_ = packed_view(request_.srgb->source, Layout::planar, samples_.data());
  }
  return {image_.size(), request_.plan, tiles_,  request_.srgb ? picture_ : out,
          threads,       pool,          budget_, profile};
}

Report Decoding::finish(const ImageView& out, int threads, Profile& profile) {
  if (const auto& step = request_.srgb) {
    const Buffer samples = std::move(samples_);
    profile.time("srgb",
                 [&] { convert_to_srgb(step->source, picture_, step->selected, out, threads); });
  }
  return {.warnings = warnings_.list(), .incomplete_tiles = tiles_.incomplete_tiles()};
}

Report run_decode(const ImageState& image, const DecodeOptions& options, const Request& request,
                  const ImageView& out, Backend& backend, BufferPool& pool, uint64_t held) {
  const Stopwatch watch;
  check_view(request.shape, out);
  Budget budget(options.limits.max_memory);
  const Charge output_charge(budget, held);
  Profile profile(options.profile);
  const int threads = resolve_threads(options.threads);

  Decoding decoding(image, options, request, pool, budget, profile);
  backend.decode(decoding.start(out, threads, pool, profile));
  Report report = decoding.finish(out, threads, profile);

  profile.add("decode", "cpu", watch.seconds(), true);
  report.device_note = backend.describe();
  report.stages = profile.stages();
  report.peak_memory = budget.peak();
  return report;
}

}  // namespace wavelane
