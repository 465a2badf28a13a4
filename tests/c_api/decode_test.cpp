// Decoding into the caller's memory, and the report on it.
#include "fixture.hpp"

namespace wavelane::writer {
namespace {

TEST_F(CApi, DecodesWithNoOptionsAndNoError) {
  output.resize(kSamples + 1, 0xAB);
  ASSERT_EQ(wavelane_decode_packed(decoder, image, nullptr, output.data(), output.size(), nullptr),
            WAVELANE_OK);
  EXPECT_EQ(output, join({expected(), {0xAB}}));
}

TEST_F(CApi, DecodesPlanar) {
  options.layout = WAVELANE_LAYOUT_PLANAR;
  ASSERT_EQ(decode(), WAVELANE_OK) << error.message;
  const Area& all = settings.area;
  EXPECT_EQ(output, join({expected(all, {0}), expected(all, {1}), expected(all, {2})}));
}

TEST_F(CApi, DecodesIntoBottomUpPlanesWithGaps) {
  constexpr uint16_t kUntouched = 0xABCD;
  constexpr ptrdiff_t kRow = kWidth * 4 + 5;
  std::vector<uint16_t> samples(kRow * kHeight, kUntouched);
  std::vector<uint16_t> wanted = samples;
  const auto index = [](int c, int64_t x, int64_t y) {
    return (kHeight - 1 - y) * kRow + 4 * x + c;
  };
  wavelane_plane planes[3];
  for (int c = 0; c < 3; ++c) {
    planes[c] = {&samples[index(c, 0, 0)], WAVELANE_SAMPLE_U16, kWidth, kHeight, 8, -2 * kRow};
    settings.area.for_each(
        [&](int64_t x, int64_t y) { wanted[index(c, x, y)] = pixels[c].at(x, y); });
  }
  ASSERT_EQ(wavelane_decode_planes(decoder, image, nullptr, planes, 3, &error), WAVELANE_OK)
      << error.message;
  EXPECT_EQ(samples, wanted);
}

TEST_F(CApi, RefusesPlanesThatDoNotFit) {
  output.resize(kSamples);
  const wavelane_plane good{output.data(), WAVELANE_SAMPLE_U8, kWidth, kHeight, 1, kWidth};
  std::vector<wavelane_plane> bad(4, good);
  bad[0].data = nullptr;
  bad[1].type = WAVELANE_SAMPLE_AUTO;
  bad[2].type = WAVELANE_SAMPLE_I8;
  bad[3].height = kHeight - 1;
  for (const wavelane_plane& last : bad) {
    const wavelane_plane planes[] = {good, good, last};
    EXPECT_EQ(wavelane_decode_planes(decoder, image, nullptr, planes, 3, &error), WAVELANE_INVALID);
  }
  EXPECT_EQ(wavelane_decode_planes(decoder, image, nullptr, &good, 1, &error), WAVELANE_INVALID);
}

TEST_F(CApi, RefusesAShortBufferUntouched) {
  output.resize(kSamples - 1);
  EXPECT_EQ(wavelane_decode_packed(decoder, image, nullptr, output.data(), output.size(), &error),
            WAVELANE_INVALID);
  EXPECT_TRUE(mentions(std::to_string(kSamples).c_str()));
  EXPECT_EQ(output, Bytes(kSamples - 1));
}

TEST_F(CApi, DecodingRefusesNullPointers) {
  output.resize(kSamples);
  for (const wavelane_status status :
       {wavelane_decode_packed(nullptr, image, nullptr, output.data(), kSamples, nullptr),
        wavelane_decode_packed(decoder, nullptr, nullptr, output.data(), kSamples, nullptr),
        wavelane_decode_packed(decoder, image, nullptr, nullptr, kSamples, nullptr),
        wavelane_decode_planes(decoder, image, nullptr, nullptr, 3, nullptr),
        wavelane_image_shape(nullptr, nullptr, &shape, nullptr),
        wavelane_image_shape(image, nullptr, nullptr, nullptr),
        wavelane_decoder_create(nullptr, nullptr)}) {
    EXPECT_EQ(status, WAVELANE_INVALID);
  }
  EXPECT_EQ(wavelane_decoder_report(nullptr), nullptr);
  wavelane_decoder_free(nullptr);
}

TEST_F(CApi, ReportsTheDeviceAndStages) {
  EXPECT_EQ(wavelane_decoder_report(decoder), nullptr);
  options.device = WAVELANE_DEVICE_CPU;
  options.profile = true;
  ASSERT_EQ(decode(), WAVELANE_OK) << error.message;
  const wavelane_report& report = *wavelane_decoder_report(decoder);
  EXPECT_EQ(report.device, WAVELANE_DEVICE_CPU);
  EXPECT_STRNE(report.device_note, "");
  ASSERT_GT(report.stage_count, 0U);
  EXPECT_STRNE(report.stages[0].name, "");
  EXPECT_EQ(report.warning_count, 0U);
  EXPECT_EQ(report.incomplete_tile_count, 0U);
}

TEST_F(CApi, ReportsALeniencyUnlessStrict) {
  codestream.ending.clear();
  ASSERT_EQ(open(codestream.bytes()), WAVELANE_OK);
  ASSERT_EQ(decode(), WAVELANE_OK) << error.message;
  const wavelane_report& report = *wavelane_decoder_report(decoder);
  ASSERT_EQ(report.warning_count, 1U);
  EXPECT_STRNE(report.warnings[0].message, "");

  options.strict = true;
  EXPECT_NE(decode(), WAVELANE_OK);
  EXPECT_EQ(wavelane_decoder_report(decoder), nullptr);
}

TEST_F(CApi, RefusesACutOffFileUnlessPartial) {
  ASSERT_EQ(open({file.begin(), file.end() - 30}), WAVELANE_OK);
  EXPECT_EQ(decode(), WAVELANE_TRUNCATED);

  options.partial = true;
  ASSERT_EQ(decode(), WAVELANE_OK) << error.message;
  const wavelane_report& report = *wavelane_decoder_report(decoder);
  ASSERT_EQ(report.incomplete_tile_count, 1U);
  EXPECT_EQ(report.incomplete_tiles[0], 1U);
  ASSERT_GT(report.covered_count, 0U);
  options.reduce = report.covered[report.covered_count - 1].reduce;
  options.layers = report.covered[report.covered_count - 1].layers;
  EXPECT_EQ(std::pair(options.reduce, options.layers), std::pair(1, 2));
  options.partial = false;
  EXPECT_EQ(decode(), WAVELANE_OK) << error.message;
}

TEST_F(CApi, TellsTheRangesOfARequest) {
  const wavelane_ranges* found = nullptr;
  options.tile = 1;
  ASSERT_EQ(wavelane_image_ranges(image, &options, &found, &error), WAVELANE_OK) << error.message;
  ASSERT_EQ(found->range_count, 1U);
  EXPECT_EQ(found->ranges[0].size, codestream.parts[1].bytes().size());
  EXPECT_EQ(found->ranges[0].offset + found->ranges[0].size, file.size() - 2);
  wavelane_ranges_free(found);

  options.tile = 2;
  EXPECT_EQ(wavelane_image_ranges(image, &options, &found, &error), WAVELANE_INVALID);
  EXPECT_EQ(found, nullptr);
}

}  // namespace
}  // namespace wavelane::writer
