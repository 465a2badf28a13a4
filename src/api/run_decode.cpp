// Sets a job up, runs it, and reports.
#include "api/run_decode.hpp"

#include "api/srgb.hpp"
#include "base/thread_pool.hpp"
#include "wavelane/wavelane.hpp"

namespace wavelane {

Report run_decode(const ImageState& image, const DecodeOptions& options, const Request& request,
                  const ImageView& out, Backend& backend, BufferPool& pool, uint64_t held) {
  const Stopwatch watch;
  check_view(request.shape, out);
  Budget budget(options.limits.max_memory);
  const Charge output_charge(budget, held);
  Profile profile(options.profile);
  Warnings warnings(options.strict);
  warnings.add(image.info.warnings);
  profile.time("index", [&] { warnings.add(image.codestream->tiles().warnings()); });

  const int threads = resolve_threads(options.threads);
  TileLoader tiles(*image.codestream, request.plan, options.partial, pool, budget, warnings);
  const auto decode_into = [&](const ImageView& view) {
    backend.decode({image.size(), request.plan, tiles, view, threads, pool, budget, profile});
  };
  if (request.srgb) {
    const Shape& source = request.srgb->source;
    const Buffer samples = pool.take(packed_size(source), budget);
    const ImageView picture = packed_view(source, Layout::planar, samples.data());
    decode_into(picture);
    profile.time("srgb",
                 [&] { convert_to_srgb(source, picture, request.srgb->selected, out, threads); });
  } else {
    decode_into(out);
  }

  profile.add("decode", "cpu", watch.seconds(), true);
  return {.warnings = warnings.list(),
          .incomplete_tiles = tiles.incomplete_tiles(),
          .device_note = backend.describe(),
          .stages = profile.stages(),
          .peak_memory = budget.peak()};
}

}  // namespace wavelane
