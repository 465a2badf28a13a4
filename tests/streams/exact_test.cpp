// A whole image comes back exactly, whatever its settings and however it is read.
#include "streams/support.hpp"

namespace wavelane::test {
namespace {

constexpr Coder kCoders[] = {Coder::classic, Coder::ht};

TEST(Exact, RandomSettings) {
  for_random_cases(0, 1200, [](const Case& image, Random&) { EXPECT_TRUE(round_trips(image)); });
}

TEST(Exact, ThreadsAndSourcesAgree) {
  for_random_cases(2000, 150, [](const Case& image, Random&) {
    const Bytes bytes = image.bytes();
    const Pixels alone = samples_of(decode_bytes(bytes, {.threads = 1}));
    EXPECT_TRUE(same(samples_of(decode_bytes(bytes, {.threads = 3})), alone));
    const Image remote = Image::open(callback_source(bytes.size(), reader_of(bytes)));
    EXPECT_TRUE(same(samples_of(decode_image(remote, {.threads = 3})), alone));
  });
}

TEST(Exact, ImagesOfManyBlockRows) {
  for (const Coder coder : kCoders) {
    for (const Quantization quantization : {Quantization::none, Quantization::expounded}) {
      const Style style{.coder = coder, .levels = 5, .block = {5, 4}, .quantization = quantization};
      const Case image({.area = {3, 5, 204, 1100},
                        .components = kThreeComponents,
                        .coding = {.style = style, .color_transform = true}});
      EXPECT_TRUE(round_trips(image));
      EXPECT_TRUE(same(samples_of(decode_bytes(image.bytes(), {.threads = 1})),
                       samples_of(decode_bytes(image.bytes(), {.threads = 3}))));
    }
  }
}

TEST(Exact, EverySmallSizeAndOrigin) {
  for (const Quantization quantization : {Quantization::none, Quantization::expounded}) {
    Area{0, 0, 4, 4}.for_each([&](int64_t x, int64_t y) {
      Area{1, 1, 10, 10}.for_each([&](int64_t width, int64_t height) {
        if (HasFailure()) return;
        const Style style{
            .coder = kCoders[(width + y) % 2], .levels = 3, .quantization = quantization};
        const Case image({.area = {x, y, x + width, y + height},
                          .coding = {style},
                          .seed = uint64_t(width + 10 * height)});
        EXPECT_TRUE(round_trips(image)) << width << "x" << height << " at " << x << "," << y;
      });
    });
  }
}

TEST(Exact, EveryDepthAndSignInBothCoders) {
  for (const Coder coder : kCoders) {
    for (int precision = 1; precision <= 38; ++precision) {
      for (const bool is_signed : {false, true}) {
        const Case image({.components = std::vector(3, Component{precision, is_signed}),
                          .coding = {.style = {coder}, .color_transform = true},
                          .seed = uint64_t(precision)});
        EXPECT_TRUE(round_trips(image)) << precision << " bits, signed " << is_signed;
      }
    }
  }
}

TEST(Exact, AllThirtySevenBitPlanes) {
  for (const Coder coder : kCoders) {
    const Component deepest{38};
    const Settings settings{.components = {deepest}, .coding = {{.coder = coder, .levels = 0}}};
    Random random(1);
    const auto sample = [&](int64_t x, int64_t) {
      if (x % 5 < 2) return x % 5 == 0 ? 1 : deepest.highest();
      return random.one_in(2) ? deepest.middle() : random.between(1, deepest.highest());
    };
    EXPECT_TRUE(round_trips({settings, {make_grid<int64_t>(settings.area, sample)}}));
  }
}

TEST(Exact, EveryBlockSize) {
  for (const Coder coder : kCoders) {
    for (int x = 2; x <= 10; ++x) {
      for (int y = 2; x + y <= 12; ++y) {
        const Case image({.area = {0, 0, (1 << x) + 3, (1 << y) + 3},
                          .coding = {{.coder = coder, .levels = 0, .block = {x, y}}}});
        EXPECT_TRUE(round_trips(image)) << (1 << x) << "x" << (1 << y);
      }
    }
  }
}

TEST(Exact, EveryClassicStyle) {
  for (uint8_t flags = 0; flags < 64; ++flags) {
    const Case image({.area = {0, 0, 45, 38},
                      .components = {{12}},
                      .coding = {.style = {.block = {4, 4}, .flags = flags}, .layers = 3}});
    EXPECT_TRUE(round_trips(image)) << "style " << int(flags);
  }
}

Case layered_ht(Coder coder, HtExtras extras, uint8_t flags = 0) {
  return Case({.area = {0, 0, 90, 70},
               .coding = {.style = {.coder = coder, .block = {3, 3}, .flags = flags}, .layers = 5},
               .ht = extras});
}

TEST(Exact, HtWithLayersAndPlaceholderPasses) {
  EXPECT_TRUE(round_trips(layered_ht(Coder::ht, {})));
  EXPECT_TRUE(round_trips(layered_ht(Coder::ht, {.placeholders = true})));
}

TEST(Exact, HtWithRefinementPasses) {
  EXPECT_TRUE(round_trips(layered_ht(Coder::ht, {.refinement = true})));
  EXPECT_TRUE(round_trips(layered_ht(Coder::ht, {.refinement = true}, kStyleCausal)));
}

TEST(Exact, HtWithSeveralSets) {
  EXPECT_TRUE(round_trips(layered_ht(Coder::ht, {.several_sets = true})));
  EXPECT_TRUE(round_trips(layered_ht(Coder::ht, {true, true, true})));
}

TEST(Exact, HtAndClassicBlocksMixed) {
  EXPECT_TRUE(round_trips(layered_ht(Coder::mixed, {})));
  EXPECT_TRUE(round_trips(layered_ht(Coder::mixed, {true, true, true}, kStyleSegmentation)));
}

TEST(Exact, MostComponents) {
  Settings settings{.area = {0, 0, 2, 2}, .components = std::vector<Component>(16384)};
  settings.components[300] = {12, true};
  settings.coding = {.style = {.levels = 1},
                     .component_styles = {{16383, {.levels = 0, .roi = true}}},
                     .volumes = {{.order = Order::cprl, .first_component = 257}, {Order::rpcl}}};
  EXPECT_TRUE(round_trips(Case(settings)));
}

TEST(Exact, MostLayers) {
  for (const Coder coder : kCoders) {
    EXPECT_TRUE(round_trips(Case({.coding = {.style = {coder, 1}, .layers = 65535, .sop = true},
                                  .ht = {true, true, true}})));
  }
}

TEST(Exact, MostLevelsInEveryOrder) {
  for (const Order order : {Order::lrcp, Order::rlcp, Order::rpcl, Order::pcrl, Order::cprl}) {
    // The second area lies across a multiple of 2^31, so that every level has work to do.
    for (const int64_t origin : {int64_t{0}, (int64_t{1} << 31) - 9}) {
      EXPECT_TRUE(round_trips(Case({.area = Area{0, 0, 33, 21}.moved(origin, origin),
                                    .coding = {.style = {.levels = 32}, .order = order}})));
    }
  }
}

TEST(Exact, MostTiles) {
  EXPECT_TRUE(round_trips(
      Case({.area = {0, 0, 257, 255}, .first_tile = {0, 0, 1, 1}, .coding = {{.levels = 0}}})));
}

TEST(Exact, MostTileParts) {
  EXPECT_TRUE(round_trips(Case({.coding = {.layers = 100}, .tile_parts = 255})));
}

TEST(Exact, FarCornerOfTheGrid) {
  constexpr int64_t kEnd = 0xFFFFFFFF;
  const Area area{kEnd - 600, kEnd - 40, kEnd, kEnd};
  EXPECT_TRUE(round_trips(Case({.area = area,
                                .first_tile = Area{0, 0, 500, 32}.moved(area.x0, area.y0),
                                .components = {{}, {.step_x = 255}},
                                .coding = {.order = Order::pcrl}})));
}

TEST(Exact, OneVeryLongRowOrColumn) {
  const Coding coding{{.levels = 5}};
  EXPECT_TRUE(
      round_trips(Case({.area = {0, 0, 750157, 1}, .components = {{20}}, .coding = coding})));
  EXPECT_TRUE(
      round_trips(Case({.area = {0, 0, 1, 70001}, .components = {{20}}, .coding = coding})));
}

}  // namespace
}  // namespace wavelane::test
