// Reductions, regions, tiles, layers and components give the matching part of the whole image.
#include <algorithm>
#include <numeric>

#include "streams/support.hpp"
#include "writer/transform.hpp"

namespace wavelane::test {
namespace {

// The grid of pixels, which is the finest one that all components share.
class PixelGrid {
 public:
  explicit PixelGrid(const Settings& settings) : settings_(settings) {
    for (const Component& component : settings.components) {
      step_x_ = std::gcd(step_x_, component.step_x);
      step_y_ = std::gcd(step_y_, component.step_y);
    }
  }

  Area from_reference(const Area& area) const { return area.sampled(step_x_, step_y_); }
  Area whole() const { return from_reference(settings_.area); }
  int ratio_x(int component) const { return settings_.components[component].step_x / step_x_; }
  int ratio_y(int component) const { return settings_.components[component].step_y / step_y_; }

  // The samples of a channel that a decode of `pixels` gives.
  Area channel_area(const Area& pixels, int channel, const DecodeOptions& options) const {
    const bool raw = options.color == Color::raw;
    return (raw ? pixels.sampled(ratio_x(channel), ratio_y(channel)) : pixels)
        .reduced(options.reduce);
  }

 private:
  const Settings& settings_;
  int step_x_ = 0;
  int step_y_ = 0;
};

// Stops short of a reduction that leaves a component with no samples to upsample.
int draw_reduce(const Case& image, Random& random) {
  const Settings& settings = image.settings;
  int most = 32;
  for (size_t c = 0; c < image.pixels.size(); ++c) {
    most = std::min(most, settings.coding.style_of(c).levels);
    for (const auto& [tile, coding] : settings.tile_codings) {
      most = std::min(most, coding.style_of(c).levels);
    }
    while (image.pixels[c].area.reduced(most).empty()) --most;
  }
  return random.between(0, most);
}

DecodeOptions draw_options(const Case& image, Random& random) {
  return {.reduce = draw_reduce(image, random),
          .layers = int(random.between(0, 3)),
          .color = random.one_in(2) ? Color::raw : Color::picture};
}

// What a whole decode with `options` has in the area `pixels`.
Pixels crop_of_whole(const Case& image, const DecodeOptions& options, const Area& pixels) {
  const PixelGrid grid(image.settings);
  Pixels channels = samples_of(decode_bytes(image.bytes(), options));
  for (size_t c = 0; c < channels.size(); ++c) {
    const Area whole = grid.channel_area(grid.whole(), c, options);
    channels[c].area = channels[c].area.moved(whole.x0, whole.y0);
    channels[c] = crop(channels[c], grid.channel_area(pixels, c, options));
  }
  return channels;
}

void expect_region_is_crop(const Case& image, DecodeOptions options, const Region& region) {
  const Area whole = PixelGrid(image.settings).whole();
  const Area pixels =
      Area{0, 0, region.width, region.height}.moved(whole.x0 + region.x, whole.y0 + region.y);
  const Pixels expected = crop_of_whole(image, options, pixels);
  options.region = region;
  EXPECT_TRUE(same(samples_of(decode_bytes(image.bytes(), options)), expected))
      << region.width << "x" << region.height << " at " << region.x << "," << region.y
      << ", reduce " << options.reduce;
}

Region draw_region(const Case& image, Random& random) {
  const Area whole = PixelGrid(image.settings).whole();
  const uint32_t x = random.between(0, whole.width() - 1);
  const uint32_t y = random.between(0, whole.height() - 1);
  return {x, y, uint32_t(random.between(1, whole.width() - x)),
          uint32_t(random.between(1, whole.height() - y))};
}

TEST(Request, ReductionGivesTheLowBand) {
  for_random_cases(3000, 300, [](const Case& image, Random& random) {
    if (!image.settings.coding.style.reversible()) return;
    const int reduce = draw_reduce(image, random);
    EXPECT_TRUE(decodes_cleanly(image.bytes(), reduced_pixels(image.settings, image.pixels, reduce),
                                {.reduce = reduce, .color = Color::raw}));
  });
}

TEST(Request, ReducedSizesRoundUp) {
  const Bytes bytes = Case({.area = {0, 0, 1025, 3}}).bytes();
  const Channel channel = Image::open(bytes).shape({.reduce = 2}).channels.at(0);
  EXPECT_EQ(channel.width, 257U);
  EXPECT_EQ(channel.height, 1U);
}

TEST(Request, UpsamplingRepeatsSamples) {
  for_random_cases(4000, 200, [](const Case& image, Random& random) {
    const PixelGrid grid(image.settings);
    const int reduce = draw_reduce(image, random);
    Pixels expected =
        samples_of(decode_bytes(image.bytes(), {.reduce = reduce, .color = Color::raw}));
    for (size_t c = 0; c < expected.size(); ++c) {
      expected[c].area = image.pixels[c].area.reduced(reduce);
      expected[c] =
          upsample(expected[c], grid.ratio_x(c), grid.ratio_y(c), grid.whole().reduced(reduce));
    }
    EXPECT_TRUE(decodes_cleanly(image.bytes(), expected, {.reduce = reduce, .ycc = Ycc::no}));
  });
}

TEST(Request, RegionIsACrop) {
  for_random_cases(5000, 400, [](const Case& image, Random& random) {
    for (int i = 0; i < 2; ++i) {
      const DecodeOptions options = draw_options(image, random);
      expect_region_is_crop(image, options, draw_region(image, random));
    }
  });
}

TEST(Request, RegionOfALargeTileIsACrop) {
  Random random(1);
  for (const Quantization quantization : {Quantization::none, Quantization::derived}) {
    const Style style{.coder = Coder::ht,
                      .levels = 4,
                      .block = {3, 3},
                      .precincts = std::vector(5, Exponents{5, 5}),
                      .quantization = quantization};
    const Case image({.area = {7, 9, 300, 420}, .coding = {style}, .plt = true});
    for (int i = 0; i < 30; ++i) {
      const DecodeOptions options = draw_options(image, random);
      expect_region_is_crop(image, options, draw_region(image, random));
    }
  }
}

TEST(Request, RegionAtATileEdgeIsACrop) {
  const Case image({.first_tile = kQuarterTile});
  Area{14, 10, 18, 14}.for_each([&](uint32_t x, uint32_t y) {
    for (const int reduce : {0, 1, 2}) expect_region_is_crop(image, {reduce}, {x, y, 2, 2});
  });
}

TEST(Request, EmptyRegionGivesAnEmptyPicture) {
  for (const Region& region : {Region{5, 5, 0, 0}, Region{5, 5, 0, 4}, Region{5, 5, 4, 0}}) {
    const Picture picture = decode_bytes(Case().bytes(), {.region = region});
    EXPECT_EQ(picture.shape().channels.size(), 1U);
    EXPECT_TRUE(picture.bytes().empty());
  }
}

TEST(Request, TileIsACrop) {
  for_random_cases(6000, 300, [](const Case& image, Random& random) {
    const std::vector<Area> tiles = image.settings.tile_areas();
    const uint32_t tile = random.between(0, tiles.size() - 1);
    DecodeOptions options = draw_options(image, random);
    const Area pixels = PixelGrid(image.settings).from_reference(tiles[tile]);
    if (pixels.empty()) return;
    const Pixels expected = crop_of_whole(image, options, pixels);
    options.tile = tile;
    EXPECT_TRUE(same(samples_of(decode_bytes(image.bytes(), options)), expected))
        << "tile " << tile;
  });
}

TEST(Request, LayerLimitEqualsAStreamWithoutTheLaterLayers) {
  for_random_cases(7000, 300, [](const Case& image, Random& random) {
    Settings shorter = image.settings;
    shorter.kept_layers = random.between(1, shorter.coding.layers);
    const Pixels expected = samples_of(decode_bytes(Case(shorter, image.pixels).bytes()));
    EXPECT_TRUE(decodes_cleanly(image.bytes(), expected, {.layers = shorter.kept_layers}));
  });
}

// Whether `decoded` is 0, or the middle of what `value` can be when some low bits are unknown.
bool is_midpoint(int64_t decoded, int64_t value) {
  for (int64_t step = 1; step <= std::abs(value); step *= 2) {
    if (decoded == value / step * step + (value < 0 ? -step : step) / 2) return true;
  }
  return decoded == 0;
}

TEST(Request, EachLayerNarrowsTheSamplesToMidpoints) {
  for (const Coder coder : {Coder::classic, Coder::ht}) {
    const Case image({.components = {{10, true}},
                      .coding = {.style = {coder, 0, {3, 3}}, .layers = 8},
                      .ht = {true, true, true}});
    for (int layers = 1; layers < 8; ++layers) {
      const Samples decoded = samples_of(decode_bytes(image.bytes(), {.layers = layers})).at(0);
      EXPECT_FALSE(same({decoded}, image.pixels));
      decoded.area.for_each([&](int64_t x, int64_t y) {
        const int64_t value = image.pixels[0].at(x, y);
        const bool clipped = value == -512 && decoded.at(x, y) == value;
        EXPECT_TRUE(clipped || is_midpoint(decoded.at(x, y), value)) << x << "," << y;
      });
    }
  }
}

TEST(Request, ComponentsAreASliceOfTheWhole) {
  for_random_cases(8000, 300, [](const Case& image, Random& random) {
    DecodeOptions options = draw_options(image, random);
    if (random.one_in(2)) options.region = draw_region(image, random);
    const Pixels whole = samples_of(decode_bytes(image.bytes(), options));
    Pixels expected;
    for (uint32_t c = 0; c < whole.size(); ++c) {
      if (random.one_in(2)) continue;
      const int place = random.between(0, expected.size());
      options.components.insert(options.components.begin() + place, c);
      expected.insert(expected.begin() + place, whole[c]);
    }
    EXPECT_TRUE(decodes_cleanly(image.bytes(), expected.empty() ? whole : expected, options));
  });
}

}  // namespace
}  // namespace wavelane::test
