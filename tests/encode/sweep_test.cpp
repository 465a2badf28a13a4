// Seeded trials: our decoder and others agree on them, and their bytes are the same everywhere.
#include "encode/sweep.hpp"

#include <cstdlib>

#include "cpu/isa.hpp"
#include "encode/peers.hpp"

namespace wavelane::test {
namespace {

Pixels decoded(const Encoded& file) {
  return samples_of(decode_bytes(file.bytes, {.color = Color::raw, .strict = true}));
}

bool orders_by_position(const EncodeOptions& options) {
  return options.packets.progression >= Progression::rpcl || !options.packets.changes.empty();
}

// Decoders may round the 9/7 wavelet differently, and more so the deeper the samples are. Under 5/3
// they differ only in halving a lone sample at an odd position, if truncation has left it odd.
void expect_same_as_ours(const Pixels& theirs, const Trial& trial, const Encoded& file) {
  if (trial.is_lossless()) {
    EXPECT_TRUE(same(theirs, trial.input.pixels));
    return;
  }
  const EncodeOptions& options = trial.options;
  const bool has_odd_edges = options.tile || options.offset.x > 0 || options.offset.y > 0;
  const int tolerance = options.wavelet == Wavelet::reversible
                            ? (has_odd_edges ? 2 : 0)
                            : 1 << std::max(0, trial.precision() - 13);
  EXPECT_TRUE(same(theirs, decoded(file), tolerance));
}

TEST(Sweep, RoundTrips) {
  for_trials(1000, {}, [](const Trial& trial, const Encoded& file) {
    const Pixels pixels = decoded(file);
    EXPECT_EQ(file.report.size, file.bytes.size());
    EXPECT_TRUE(file.report.exact || !trial.is_lossless());
    if (file.report.exact) {
      EXPECT_TRUE(same(pixels, trial.input.pixels));
    }
  });
}

TEST(Sweep, GivesTheSameBytesOnEveryInstructionSetAndThreadCount) {
  const char* const cap = std::getenv("WAVELANE_ISA");
  const std::string before = cap != nullptr ? cap : "";
  for_trials(100, {}, [&](const Trial& trial, const Encoded& file) {
    EncodeOptions options = trial.options;
    for (const Isa isa : available_isas()) {
      setenv("WAVELANE_ISA", std::string(name(isa)).c_str(), 1);
      options.threads = options.threads == 1 ? 3 : 1;
      EXPECT_TRUE(trial.input.encode(options).bytes == file.bytes)
          << name(isa) << " on " << options.threads << " threads";
    }
    setenv("WAVELANE_ISA", before.c_str(), 1);
  });
}

// Valid files that OpenJPEG 2.5 refuses or misreads.
bool defeats_openjpeg(const Trial& trial) {
  const EncodeOptions& options = trial.options;
  const bool bypass = (options.block_style.value_or(0) & block_style::bypass) != 0;
  const bool by_thirds = std::ranges::any_of(options.subsampling,
                                             [](Point step) { return step.x == 3 || step.y == 3; });
  const bool may_be_one_point = options.tile || trial.input.pixels[0].values.size() == 1;
  return trial.has_bare_tile ||
         // With packed headers, a tile may have no data at all.
         (options.packets.headers && (options.tile || !trial.is_lossless())) ||
         // It steps through positions by the smallest precinct, which may not divide the others.
         (by_thirds && orders_by_position(options)) ||
         // It loses count of the resolutions where their bands are empty.
         (!options.packets.changes.empty() && may_be_one_point) ||
         // It forgets the shift in finding raw passes, and rebuilds the region's steps its own way.
         (options.roi && (bypass || !trial.is_lossless()));
}

TEST(Sweep, OpenJpegAgrees) {
  const Reach reach{.precision = 24,
                    .roi_precision = 10,
                    .levels = 13,
                    .offset = 1'000'000,
                    .excludes = defeats_openjpeg};
  for_trials(600, reach, [](const Trial& trial, const Encoded& file) {
    expect_same_as_ours(decode_with_openjpeg(file.bytes), trial, file);
  });
}

TEST(Sweep, OpenJpegTellsALossyRegionFromItsBackground) {
  // Black and white at random overshoot into the highest plane.
  const Input input(shape_of({64, 64}, 1), Content::extremes);
  for (const double quality : {70, 80, 90, 95}) {
    const Encoded file = input.encode({.quality = quality, .roi = Region{0, 0, 2, 2}, .levels = 1});
    EXPECT_TRUE(same(decode_with_openjpeg(file.bytes), decoded(file), 32)) << quality;
  }
}

TEST(Sweep, OpenJphAgrees) {
#if HAVE_OPENJPH
  const auto excludes = [](const Trial& trial) {
    const EncodeOptions& options = trial.options;
    // Under a colour transform it takes a row of every channel at once, and it wraps at 32 bits.
    return (!options.subsampling.empty() && options.color_transform != false &&
            trial.input.pixels.size() > 3) ||
           (trial.precision() > 30 && !trial.is_lossless());
  };
  const Reach reach{.ht = true,
                    .precision = 32,
                    .offset = 1'000'000,
                    .changes = false,
                    .packed_headers = false,
                    .ht_layers = false,
                    .excludes = excludes};
  for_trials(500, reach, [](const Trial& trial, const Encoded& file) {
    expect_same_as_ours(decode_with_openjph(file.bytes), trial, file);
  });
#else
  skip_without("OpenJPH");
#endif
}

TEST(Sweep, FfmpegAgrees) {
#if HAVE_FFMPEG
  const auto excludes = [](const Trial& trial) {
    constexpr size_t kMostParts = 32;
    const EncodeOptions& options = trial.options;
    const size_t packets = trial.input.pixels.size() * (*options.levels + 1) * *options.layers;
    // It misplaces some precincts that begin outside their tile, and drops steps of over 2^16.
    if (orders_by_position(options) && options.tile && !options.precincts.empty()) return true;
    if (options.quality && trial.precision() > 12) return true;
    // It takes packed headers only where a tile is one part.
    return options.packets.tile_parts && (packets > kMostParts || options.packets.headers);
  };
  const Reach reach{.ht = false,
                    .precision = 16,
                    .roi_precision = 0,
                    .channels = 4,
                    .levels = 15,
                    .offset = 0,
                    .mixed = false,
                    .subsampling = false,
                    .excludes = excludes};
  for_trials(500, reach, [](const Trial& trial, const Encoded& file) {
    expect_same_as_ours(decode_with_ffmpeg(file.bytes), trial, file);
  });
#else
  skip_without("FFmpeg");
#endif
}

// The exponent and the guard bits of a band leave room for 37 bit-planes.
TEST(Extremes, TheDeepestSamplesAreExactOrRefused) {
  const Input input(shape_of({16, 16}, 1, 38), Content::noise);
  EXPECT_TRUE(throws(
      ErrorKind::unsupported, [&] { input.encode(); }, "bit-planes"));
  const Input plain(shape_of({16, 16}, 1, 37), Content::noise);
  EXPECT_TRUE(decodes_cleanly(plain.encode({.levels = 0}).bytes, plain.pixels));
}

// Each passes the size of some field or table.
TEST(Extremes, RoundTrip) {
  const std::vector<std::pair<Shape, EncodeOptions>> cases = {
      {shape_of({750157, 1}, 1, 20), {}},
      {shape_of({1, 70001}, 1), {}},
      {shape_of({2, 1}, 16384), {}},
      {shape_of({3, 2}, 257), {.packets = {.changes = {{0, 33, 256, 257, 1}, {0, 33, 0, 256, 1}}}}},
      {shape_of({255, 257}, 1), {.tile = Size{1, 1}, .packets = {.tlm = true}}},
      {shape_of({9, 9}, 1), {.layers = 65535, .packets = {.sop = true, .plt = true}}},
      {shape_of({5, 5}, 1), {.levels = 32, .offset = {UINT32_MAX - 5, UINT32_MAX - 5}}},
      {shape_of({5, 5}, 1), {.comments = {std::string(65531, 'x')}}},
  };
  for (auto [shape, options] : cases) {
    const Input input(shape, Content::noise);
    for (const bool ht : {false, true}) {
      options.ht = ht;
      EXPECT_TRUE(decodes_cleanly(input.encode(options).bytes, input.pixels))
          << shape.channels[0].width << "x" << shape.channels[0].height << (ht ? " HT" : "");
    }
  }
}

}  // namespace
}  // namespace wavelane::test
