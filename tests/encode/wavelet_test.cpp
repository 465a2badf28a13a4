// The public wavelet transform against the test writer's, and the same on every target.
#include <cmath>

#include "encode/support.hpp"
#include "writer/transform.hpp"
// After the writer, which has some of the same names.
#include "api/run_wavelet.hpp"
#include "gpu/gpu_backend.hpp"
#include "support/targets.hpp"

namespace wavelane::test {
namespace {

/// Rows of 32-bit words, with a gap after each that must stay as it is.
struct Words {
  static constexpr uint32_t kGap = 3;

  Words(Size size, SampleType sample_type)
      : words(size_t{size.width + kGap} * size.height, 0x5A5A5A5A),
        shape(size),
        type(sample_type) {}

  Plane plane_at(void* data) const {
    return {data, type, shape.width, shape.height, 4, 4 * ptrdiff_t{shape.width + kGap}};
  }
  Plane plane() { return plane_at(words.data()); }
  size_t bytes() const { return 4 * words.size(); }

  std::vector<uint32_t> words;
  Size shape;
  SampleType type;
};

struct Signal {
  explicit Signal(uint64_t seed) : random(seed) {
    const auto side = [&](int most) { return random.between(1, random.one_in(3) ? 3 : most); };
    const int64_t x = random.one_in(8) ? UINT32_MAX - 300 : random.between(0, 9);
    const int64_t y = random.between(0, 9);
    settings = {.area = Area{0, 0, side(260), side(seed % 8 == 0 ? 200 : 30)}.moved(x, y),
                .components = {{.precision = 10, .is_signed = true}}};
    const bool reversible = seed % 3 == 0;
    settings.coding.style = {
        .levels = int(random.between(1, 6)),
        .quantization = reversible ? writer::Quantization::none : writer::Quantization::expounded,
        .fraction_bits = 8};
    pixels = random_pixels(settings);
    options = {.wavelet = reversible ? Wavelet::reversible : Wavelet::irreversible,
               .levels = settings.coding.style.levels,
               .offset = {uint32_t(x), uint32_t(y)},
               .threads = 3};
  }

  Words blank() const {
    return {{uint32_t(settings.area.width()), uint32_t(settings.area.height())},
            options.wavelet == Wavelet::reversible ? SampleType::i32 : SampleType::f32};
  }

  Words samples() const {
    Words out = blank();
    const Area& area = settings.area;
    area.for_each([&](int64_t x, int64_t y) {
      visit(out.type, [&]<class T>(T) {
        *reinterpret_cast<T*>(out.plane().at(x - area.x0, y - area.y0)) = T(pixels[0].at(x, y));
      });
    });
    return out;
  }

  Random random;
  writer::Settings settings;
  Pixels pixels;
  WaveletOptions options;
};

void expect_band(const Plane& plane, const Region& place, const writer::Band& band,
                 bool reversible) {
  const Area& area = band.coefficients.area;
  ASSERT_EQ(int64_t{place.width} * place.height, area.width() * area.height());
  const int range_bits = 10 + (band.orientation + 1) / 2;
  const double step =
      reversible ? 1 : std::ldexp(1 + band.step.mantissa / 2048.0, range_bits - band.step.exponent);
  double worst = 0;
  area.for_each([&](int64_t x, int64_t y) {
    const double value = plane.value(place.x + x - area.x0, place.y + y - area.y0);
    worst = std::max(worst, std::abs(value - double(band.coefficients.at(x, y)) * step));
  });
  EXPECT_LE(worst, reversible ? 0 : 2 * step);
}

TEST(Wavelet, AgreesWithTheTestWriterAndInverts) {
  WaveletTransform transform;
  for (uint64_t seed = 1; seed <= 300 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const Signal signal(seed);
    const bool reversible = signal.options.wavelet == Wavelet::reversible;
    Words samples = signal.samples();
    Words coefficients = signal.blank();
    const std::vector<WaveletLevel> levels =
        transform.forward(samples.plane(), coefficients.plane(), signal.options);
    ASSERT_EQ(std::ssize(levels), signal.options.levels);
    const std::vector<Tile> tiles = writer::transform(signal.settings, signal.pixels);
    for (const writer::Band& band : tiles[0].components[0]) {
      const WaveletLevel& level = levels[levels.size() - std::max(band.resolution, 1)];
      expect_band(coefficients.plane(),
                  std::array{level.ll, level.hl, level.lh, level.hh}[band.orientation], band,
                  reversible);
    }

    Words again = signal.blank();
    transform.inverse(coefficients.plane(), again.plane(), signal.options);
    double worst = 0;
    Area{0, 0, again.shape.width, again.shape.height}.for_each([&](int64_t x, int64_t y) {
      worst = std::max(worst, std::abs(again.plane().value(x, y) - samples.plane().value(x, y)));
    });
    EXPECT_LE(worst, reversible ? 0 : 0.01);
  }
}

/// `run` takes the direction, the samples and the coefficients.
void expect_the_cpus_results(uint64_t first_seed,
                             const std::function<void(bool, Words&, Words&, WaveletOptions)>& run) {
  WaveletTransform transform;
  for (uint64_t seed = first_seed; seed < first_seed + 24 && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const Signal signal(seed);
    Words samples = signal.samples();
    std::array<Words, 2> expected{signal.blank(), signal.blank()};
    std::array<Words, 2> actual = expected;
    transform.forward(samples.plane(), expected[0].plane(), signal.options);
    transform.inverse(expected[0].plane(), expected[1].plane(), signal.options);
    run(true, samples, actual[0], signal.options);
    run(false, actual[1], expected[0], signal.options);
    EXPECT_TRUE(actual[0].words == expected[0].words);
    EXPECT_TRUE(actual[1].words == expected[1].words);
  }
}

TEST(Wavelet, GivesTheSameBitsOnEveryTarget) {
  BufferPool pool;
  for (const Target& target : targets()) {
    SCOPED_TRACE(target.name());
    expect_the_cpus_results(1, [&](bool forward, Words& samples, Words& coefficients,
                                   const WaveletOptions& options) {
      run_wavelet(forward, samples.plane(), coefficients.plane(), options, target.backend(), pool);
    });
  }
}

TEST(Wavelet, LeavesDeviceDataOnTheDevice) {
  BufferPool pool;
  for (auto& bare : gpu_devices()) {
    const std::shared_ptr<gpu::Device> device = std::move(bare);
    const auto backend = gpu::make_backend(device);
    const auto queue = device->make_queue();
    expect_the_cpus_results(
        101, [&](bool forward, Words& samples, Words& coefficients, WaveletOptions options) {
          const auto upload = [&](const Words& words) {
            gpu::Device::Allocation data = device->allocate(gpu::Space::device, words.bytes());
            queue->copy({data.get(), words.words.data(), words.bytes()});
            queue->wait();
            return data;
          };
          const std::array data{upload(samples), upload(coefficients)};
          options.memory = Memory::device;
          run_wavelet(forward, samples.plane_at(data[0].get()),
                      coefficients.plane_at(data[1].get()), options, *backend, pool);
          queue->copy({samples.words.data(), data[0].get(), samples.bytes()});
          queue->copy({coefficients.words.data(), data[1].get(), samples.bytes()});
          queue->wait();
        });
  }
}

TEST(Wavelet, RefusesPlanesThatDoNotFit) {
  Words a({4, 4}, SampleType::i32);
  Words b({4, 4}, SampleType::i32);
  const auto refuses = [&](const Plane& out, const WaveletOptions& options,
                           std::string_view words) {
    return throws(
        ErrorKind::invalid, [&] { WaveletTransform().forward(a.plane(), out, options); }, words);
  };
  EXPECT_TRUE(refuses(a.plane(), {}, "overlap"));
  EXPECT_TRUE(refuses(b.plane(), {.wavelet = Wavelet::irreversible}, "f32"));
  EXPECT_TRUE(refuses(b.plane(), {.levels = 33}, "levels"));
  EXPECT_TRUE(refuses(b.plane(), {.offset = {UINT32_MAX - 3, 0}}, "offset"));
  EXPECT_TRUE(
      refuses(b.plane(), {.memory = Memory::device, .device = Device::cpu}, "device memory"));
  EXPECT_TRUE(refuses({b.words.data(), SampleType::i32, 4, 3, 4, 16}, {}, "4x3"));
  EXPECT_TRUE(refuses({b.words.data(), SampleType::i32, 4, 4, 4, 12}, {}, "rows"));
}

}  // namespace
}  // namespace wavelane::test
