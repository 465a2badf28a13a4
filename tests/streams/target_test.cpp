// Every instruction set, thread count and GPU device gives the same samples, and the same verdict.
#include "streams/support.hpp"
#include "support/targets.hpp"

namespace wavelane::test {
namespace {

struct Outcome {
  std::optional<ErrorKind> error;
  std::vector<std::byte> buffer;
  std::vector<uint32_t> incomplete_tiles;

  bool operator==(const Outcome&) const = default;
};

// `gap` spreads the samples and `flip` turns the rows over. What lies between them is a guard.
Outcome decode_on(const Target& target, const Image& image, const DecodeOptions& options, bool gap,
                  bool flip) {
  Outcome outcome;
  try {
    const Shape shape = image.shape(options);
    outcome.buffer.assign(2 * packed_size(shape) + 1, std::byte{0xA5});
    ImageView view = packed_view(shape, options.layout, outcome.buffer.data());
    for (Plane& plane : view.planes) {
      if (gap) {
        plane.data = plane.at(0, 0) + (plane.at(0, 0) - outcome.buffer.data());
        plane.sample_stride *= 2;
        plane.row_stride *= 2;
      }
      if (flip && plane.height > 0) {
        plane.data = plane.at(0, plane.height - 1);
        plane.row_stride = -plane.row_stride;
      }
    }
    outcome.incomplete_tiles = target.decode(image, options, view).incomplete_tiles;
  } catch (const Error& error) {
    outcome = {error.kind()};
  }
  return outcome;
}

// Returns the number of GPU decodes that gave a picture.
int expect_agreement(const Bytes& bytes, const DecodeOptions& options, Random& random) {
  const Image image = Image::open(bytes);
  const bool gap = random.one_in(4);
  const bool flip = random.one_in(4);
  const Outcome expected = decode_on(targets().front(), image, options, gap, flip);
  int on_gpu = 0;
  for (const Target& target : std::span(targets()).subspan(1)) {
    const Outcome actual = decode_on(target, image, options, gap, flip);
    if (target.is_gpu() && actual.error == ErrorKind::unsupported) continue;  // Over 31 bit-planes.
    EXPECT_TRUE(actual == expected) << target.name();
    on_gpu += target.is_gpu() && !actual.error ? 1 : 0;
  }
  return on_gpu;
}

DecodeOptions random_request(const Info& info, Random& random) {
  DecodeOptions options{.color = random.one_in(2) ? Color::raw : Color::picture};
  if (random.one_in(3)) options.reduce = int(random.between(0, info.coding.levels));
  if (random.one_in(3)) options.layers = int(random.between(1, info.coding.layers));
  if (random.one_in(2)) {
    const auto x = uint32_t(random.between(0, info.width - 1));
    const auto y = uint32_t(random.between(0, info.height - 1));
    options.region = {x, y, uint32_t(random.between(0, info.width - x)),
                      uint32_t(random.between(0, info.height - y))};
  }
  if (random.one_in(4))
    options.components = {uint32_t(random.between(0, int64_t(info.components.size()) - 1))};
  if (random.one_in(4) && info.components.size() >= 3) options.ycc = Ycc::yes;
  if (random.one_in(4)) options.sample_type = random.one_in(2) ? SampleType::f32 : SampleType::i64;
  if (random.one_in(2)) options.layout = Layout::planar;
  return options;
}

TEST(Targets, AgreeOnRandomStreamsAndRequests) {
  int on_gpu = 0;
  for_random_cases(50000, 400, [&](const Case& image, Random& random) {
    const Bytes bytes = image.bytes();
    on_gpu += expect_agreement(bytes, random_request(Image::open(bytes).info(), random), random);
  });
  EXPECT_GT(on_gpu, 200);
}

TEST(Targets, AgreeOnDamagedStreams) {
  int on_gpu = 0;
  for_random_cases(60000, 200, [&](const Case& image, Random& random) {
    Bytes bytes = image.bytes();
    const auto header = int64_t(std::search(bytes.begin(), bytes.end(), std::begin("\xFF\x90"),
                                            std::end("\xFF\x90"),
                                            [](uint8_t a, char b) { return a == uint8_t(b); }) -
                                bytes.begin());
    for (int i = 0; i < 3; ++i)
      bytes[random.between(header + 4, int64_t(bytes.size()) - 1)] ^= 1 << random.between(0, 7);
    on_gpu += expect_agreement(bytes, {.color = Color::raw, .partial = true}, random);
  });
  EXPECT_GT(on_gpu, 100);
}

TEST(Targets, AGpuTakesThirtyOneBitPlanesAndNamesMore) {
  for (const Target& target : targets()) {
    for (int precision = 26; precision <= 34; ++precision) {
      const writer::Settings settings{.components = {{.precision = precision}},
                                      .coding = {{.levels = 0}}};
      const Case image(
          settings,
          {make_grid<int64_t>(settings.area, [](int64_t x, int64_t y) { return x * y * 999; })});
      const Bytes bytes = image.bytes();
      const auto run = [&] { return samples_of(target.decode(Image::open(bytes), kRaw)); };
      // The lowest sample is 2^(precision - 1) from the centre, which takes `precision` planes.
      if (target.is_gpu() && precision > 31) {
        EXPECT_TRUE(throws(ErrorKind::unsupported, run, "bit-planes"));
      } else {
        EXPECT_TRUE(same(run(), image.pixels)) << target.name() << ", " << precision << " bits";
      }
    }
  }
}

}  // namespace
}  // namespace wavelane::test
