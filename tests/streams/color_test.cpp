// From components to a picture: palettes, channel definitions, colour spaces and sRGB for display.
#include <algorithm>
#include <cmath>

#include "streams/support.hpp"

namespace wavelane::test {
namespace {

const DecodeOptions kSrgb{.color = Color::srgb};

Samples mapped(Samples samples, const std::function<int64_t(int64_t)>& map) {
  for (int64_t& value : samples.values) value = map(value);
  return samples;
}

// A one-row image, from the values of each component.
Case row_of(const std::vector<std::vector<int64_t>>& components) {
  const Settings settings{.area = {0, 0, int64_t(components[0].size()), 1},
                          .components = std::vector<Component>(components.size())};
  Pixels pixels;
  for (const std::vector<int64_t>& values : components) pixels.push_back({settings.area, values});
  return {settings, pixels};
}

std::vector<Role> roles_of(const Bytes& bytes) {
  std::vector<Role> roles;
  for (const Channel& channel : Image::open(bytes).shape().channels) roles.push_back(channel.role);
  return roles;
}

// Upsamples an 8-bit YCbCr image and converts it.
Pixels rgb_from_ycc(const Case& image) {
  Pixels pixels = image.pixels;
  for (int c = 0; c < 3; ++c) {
    const Component& component = image.settings.components[c];
    pixels[c] = upsample(pixels[c], component.step_x, component.step_y, image.settings.area);
  }
  for (size_t i = 0; i < pixels[0].values.size(); ++i) {
    const double luma = pixels[0].values[i];
    const double blue = pixels[1].values[i] - 128;
    const double red = pixels[2].values[i] - 128;
    const double rgb[3] = {luma + 1.402 * red, luma - 0.344136 * blue - 0.714136 * red,
                           luma + 1.772 * blue};
    for (int c = 0; c < 3; ++c) pixels[c].values[i] = std::lround(std::clamp(rgb[c], 0.0, 255.0));
  }
  return pixels;
}

TEST(Ycc, TheColourTransformIsUndoneExactlyWhenCodSaysSo) {
  for (const bool transformed : {false, true}) {
    const Case image({.components = kThreeComponents, .coding = {.color_transform = transformed}});
    const Bytes bytes = image.bytes();
    EXPECT_EQ(Image::open(bytes).info().coding.color_transform, transformed);
    EXPECT_TRUE(decodes_cleanly(bytes, image.pixels, {}));
  }
}

TEST(Ycc, TheCallerMayOverrideTheFile) {
  const Case image({.components = kThreeComponents});
  EXPECT_TRUE(decodes_cleanly(image.bytes(), rgb_from_ycc(image), {.ycc = Ycc::yes}, 1));
  EXPECT_TRUE(decodes_cleanly(image.jp2(color_box(Space::srgb)), rgb_from_ycc(image),
                              {.ycc = Ycc::yes}, 1));
  EXPECT_TRUE(decodes_cleanly(image.jp2(color_box(Space::sycc)), image.pixels, {.ycc = Ycc::no}));
}

TEST(Ycc, SubsampledChromaConvertsAtEveryOrigin) {
  for (const int step_y : {1, 2}) {
    Area{0, 0, 2, 2}.for_each([&](int64_t x, int64_t y) {
      const Component chroma{.step_x = 2, .step_y = step_y};
      const Case image({.area = {x, y, 37, 22}, .components = {{}, chroma, chroma}});
      const Bytes declared = image.jp2(color_box(Space::sycc));
      for (const Bytes& bytes : {declared, image.bytes()}) {
        const Shape shape = Image::open(bytes).shape();
        EXPECT_EQ(shape.color_space, ColorSpace::rgb);
        EXPECT_EQ(shape.ycc_guessed, bytes != declared);
        EXPECT_TRUE(decodes_cleanly(bytes, rgb_from_ycc(image), {}, 1));
        EXPECT_TRUE(decodes_cleanly(bytes, image.pixels, kRaw));
      }
    });
  }
}

TEST(Ycc, NothingIsGuessedAgainstAColourBox) {
  const Bytes bytes =
      Case({.components = {{}, {.step_x = 2}, {.step_x = 2}}}).jp2(color_box(Space::srgb));
  EXPECT_TRUE(decodes_cleanly(bytes, samples_of(decode_bytes(bytes, {.ycc = Ycc::no})), {}));
}

TEST(Ycc, TheExtendedSpaceIsReported) {
  const Bytes bytes = Case({.components = kThreeComponents}).jp2(color_box(Space::esycc));
  const Info info = Image::open(bytes).info();
  EXPECT_EQ(info.color_space, ColorSpace::ycc);
  EXPECT_EQ(info.enumerated_color_space, 24U);
}

// A tiled image of 4-bit indices and 8-bit opacities, with a palette of unlike columns.
class Palette : public testing::Test {
 protected:
  Palette() {
    Random random(1);
    for (PaletteColumn& column : columns) {
      column.entries.resize(16);
      for (int64_t& entry : column.entries) entry = random.between(0, column.depth.highest());
    }
  }

  Bytes file(const std::vector<Mapping>& mappings, const Bytes& definitions = {}) const {
    return image.jp2(
        join({color_box(Space::srgb), palette_box(columns), mapping_box(mappings), definitions}));
  }
  Samples looked_up(int column, const Samples& indices) const {
    return mapped(indices, [&](int64_t index) { return columns[column].entries[index]; });
  }
  Pixels colors(const Samples& indices) const {
    return {looked_up(0, indices), looked_up(1, indices), looked_up(2, indices)};
  }

  const Case image{{.first_tile = kQuarterTile, .components = {{4}, {8}}}};
  const std::vector<Mapping> rgb{{0, 0}, {0, 1}, {0, 2}};
  std::vector<PaletteColumn> columns{{{8}}, {{5}}, {{12}}};
};

TEST_F(Palette, TheShapeTellsTheFinalChannels) {
  const Bytes bytes = file(rgb);
  const Image opened = Image::open(bytes);
  EXPECT_EQ(opened.info().palette_entries, 16U);
  EXPECT_EQ(opened.shape().channels.at(2).precision, 12);
  EXPECT_TRUE(decodes_cleanly(bytes, colors(image.pixels[0]), {}));
}

TEST_F(Palette, EveryRequestLooksUpTheSameWay) {
  const Bytes bytes = file(rgb);
  const Samples& indices = image.pixels[0];
  EXPECT_TRUE(decodes_cleanly(bytes, colors(crop(indices, {16, 12, 32, 24})), {.tile = 3}));
  EXPECT_TRUE(
      decodes_cleanly(bytes, colors(crop(indices, {9, 5, 20, 19})), {.region = {{9, 5, 11, 14}}}));
  EXPECT_TRUE(decodes_cleanly(bytes, {looked_up(2, indices)}, {.components = {2}}));
  const Pixels reduced = samples_of(decode_bytes(bytes, {.reduce = 1, .color = Color::raw}));
  EXPECT_TRUE(decodes_cleanly(bytes, colors(reduced.at(0)), {.reduce = 1}));
}

TEST_F(Palette, RawGivesTheIndices) { EXPECT_TRUE(decodes_cleanly(file(rgb), image.pixels, kRaw)); }

TEST_F(Palette, EntriesMayBeSignedAndDeep) {
  columns[1] = {{9, true}, std::vector<int64_t>(16, -200)};
  columns[2] = {{38}, std::vector<int64_t>(16, Component{38}.highest() - 5)};
  EXPECT_TRUE(decodes_cleanly(file(rgb), colors(image.pixels[0]), {}));
}

TEST_F(Palette, DefinitionsApplyToItsOutput) {
  const Bytes bytes = file({{1}, {0, 0}, {0, 1}, {0, 2}},
                           definition_box({{0, 1, 0}, {1, 0, 3}, {2, 0, 1}, {3, 0, 2}}));
  const Pixels looked = colors(image.pixels[0]);
  EXPECT_TRUE(decodes_cleanly(bytes, {looked[1], looked[2], looked[0], image.pixels[1]}, {}));
  EXPECT_EQ(roles_of(bytes), (std::vector{Role::color, Role::color, Role::color, Role::alpha}));
}

TEST(Channels, DefinitionsPutColoursInOrder) {
  const Case image({.components = kThreeComponents, .coding = {.color_transform = true}});
  const Bytes bytes =
      image.jp2(join({color_box(Space::srgb), definition_box({{0, 0, 2}, {1, 0, 3}, {2, 0, 1}})}));
  const Pixels& stored = image.pixels;
  EXPECT_TRUE(decodes_cleanly(bytes, {stored[2], stored[0], stored[1]}, {}));
  EXPECT_TRUE(decodes_cleanly(bytes, {stored[2]}, {.components = {0}}));
  EXPECT_TRUE(decodes_cleanly(bytes, stored, kRaw));
}

TEST(Channels, OpacityMayBelongToOneColour) {
  const Case image({.components = {{}, {}}});
  const Bytes bytes =
      image.jp2(join({color_box(Space::gray), definition_box({{0, 2, 1}, {1, 0, 1}})}));
  EXPECT_TRUE(decodes_cleanly(bytes, {image.pixels[1], image.pixels[0]}, {}));
  EXPECT_EQ(roles_of(bytes), (std::vector{Role::color, Role::premultiplied_alpha}));
}

TEST(Channels, CmykHasTheColourTransformOnThreeOfFour) {
  const Case image({.components = std::vector<Component>(4), .coding = {.color_transform = true}});
  const Bytes bytes = image.jp2(color_box(Space::cmyk));
  EXPECT_EQ(Image::open(bytes).shape().color_space, ColorSpace::cmyk);
  EXPECT_EQ(roles_of(bytes), std::vector(4, Role::color));
  EXPECT_TRUE(decodes_cleanly(bytes, image.pixels, {}));
}

TEST(Channels, LabComesWithItsRanges) {
  const Case image({.components = kThreeComponents});
  const auto ranges = [&](const Bytes& parameters) {
    const Picture picture = decode_bytes(image.jp2(color_box(Space::lab, parameters)));
    EXPECT_EQ(picture.shape().color_space, ColorSpace::lab);
    EXPECT_TRUE(same(samples_of(picture), image.pixels));
    const LabRanges& lab = picture.shape().lab;
    return std::vector{lab.range[0], lab.offset[0], lab.range[1],  lab.offset[1],
                       lab.range[2], lab.offset[2], lab.illuminant};
  };
  EXPECT_EQ(ranges({}), (std::vector<uint32_t>{100, 0, 170, 128, 200, 96, 0x00443530}));
  EXPECT_EQ(
      ranges(join({u32(99), u32(1), u32(255), u32(127), u32(254), u32(126), u32(0x00443635)})),
      (std::vector<uint32_t>{99, 1, 255, 127, 254, 126, 0x00443635}));
}

TEST(Srgb, EveryDepthScalesToEightBitsAndKeepsAlpha) {
  const Bytes description =
      join({color_box(Space::srgb), definition_box({{0, 0, 1}, {1, 0, 2}, {2, 0, 3}, {3, 1, 0}})});
  for (const int precision : {1, 4, 8, 12, 16, 30}) {
    const Component depth{precision};
    const Case image({.components = std::vector(4, depth)});
    Pixels expected = image.pixels;
    for (Samples& samples : expected) {
      samples = mapped(samples,
                       [&](int64_t value) { return std::lround(255.0 * value / depth.highest()); });
    }
    EXPECT_TRUE(decodes_cleanly(image.jp2(description), expected, kSrgb, precision > 8))
        << precision;
    EXPECT_EQ(decode_bytes(image.jp2(description), kSrgb).shape().sample_type, SampleType::u8);
  }
}

TEST(Srgb, SignedSamplesAreCentredOnGrey) {
  const Case image({.components = {{8, true}}});
  const Samples expected = mapped(image.pixels[0], [](int64_t value) { return value + 128; });
  EXPECT_TRUE(decodes_cleanly(image.bytes(), {expected}, kSrgb));
}

TEST(Srgb, YccIsConverted) {
  const Case image({.components = kThreeComponents});
  EXPECT_TRUE(decodes_cleanly(image.jp2(color_box(Space::sycc)), rgb_from_ycc(image), kSrgb, 1));
}

TEST(Srgb, CmykIsConverted) {
  const Case white_and_black = row_of({{0, 255}, {0, 255}, {0, 255}, {0, 255}});
  EXPECT_TRUE(decodes_cleanly(white_and_black.jp2(color_box(Space::cmyk)),
                              row_of({{255, 0}, {255, 0}, {255, 0}}).pixels, kSrgb));
}

TEST(Srgb, LabIsConverted) {
  // White, black, the grey of L* = 50, and L*a*b* = 50, 40, 40.
  const Case lab = row_of({{255, 0, 128, 128}, {128, 128, 128, 188}, {96, 96, 96, 147}});
  const Case rgb = row_of({{255, 0, 119, 189}, {255, 0, 119, 88}, {255, 0, 119, 53}});
  EXPECT_TRUE(decodes_cleanly(lab.jp2(color_box(Space::lab)), rgb.pixels, kSrgb, 3));
}

// A monochrome input profile whose samples are proportional to light.
Bytes linear_gray_profile() {
  const Bytes d50 = join({u32(0xF6D6), u32(0x10000), u32(0xD32D)});
  return join({u32(188),
               u32(0),
               u32(0x02200000),
               text("scnrGRAYXYZ "),
               Bytes(12),
               text("acsp"),
               Bytes(28),
               d50,
               Bytes(48),
               u32(2),
               text("wtpt"),
               u32(156),
               u32(20),
               text("kTRC"),
               u32(176),
               u32(12),
               text("XYZ "),
               u32(0),
               d50,
               text("curv"),
               u32(0),
               u32(0)});
}

TEST(Srgb, TheProfileIsApplied) {
  const Bytes bytes = row_of({{0, 13, 55, 128, 255}}).jp2(icc_box(linear_gray_profile()));
  EXPECT_TRUE(decodes_cleanly(bytes, row_of({{0, 64, 128, 188, 255}}).pixels, kSrgb, 1));
  EXPECT_TRUE(decode_bytes(bytes, kSrgb).shape().icc_profile.empty());
}

TEST_F(Palette, LostInADamagedHeaderItIsAnError) {
  Bytes color = color_box(Space::srgb);
  color[1] = 1;  // Its length now runs past the header box.
  const Bytes bytes = image.jp2(join({color, palette_box(columns), mapping_box(rgb)}));
  EXPECT_TRUE(is_refused(ErrorKind::invalid, bytes, {}, "palette"));
  EXPECT_TRUE(decodes_leniently(bytes, image.pixels));
}

}  // namespace
}  // namespace wavelane::test
