// Each option reaches the decoder, and the options struct can grow.
#include "fixture.hpp"
#include "writer/boxes.hpp"

namespace wavelane::writer {
namespace {

TEST_F(CApi, DecodesARegionOfSomeComponents) {
  const wavelane_region region{29, 5, 7, 9};
  const uint32_t components[] = {2, 0};
  options.region = &region;
  options.components = components;
  options.component_count = 2;
  ASSERT_EQ(decode(), WAVELANE_OK) << error.message;
  EXPECT_EQ(output, expected({29, 5, 36, 14}, {2, 0}));
}

TEST_F(CApi, DecodesATile) {
  options.tile = 1;
  ASSERT_EQ(decode(), WAVELANE_OK) << error.message;
  EXPECT_EQ(output, expected({32, 0, kWidth, kHeight}));
}

TEST_F(CApi, DropsLayers) {
  options.layers = 1;
  ASSERT_EQ(decode(), WAVELANE_OK) << error.message;
  EXPECT_NE(output, expected());
}

TEST_F(CApi, ShapeFollowsTheOptionsAndOutlivesTheImage) {
  options.reduce = 1;
  options.sample_type = WAVELANE_SAMPLE_F32;
  ASSERT_EQ(find_shape(), WAVELANE_OK);
  *next_image() = nullptr;
  ASSERT_EQ(shape->channel_count, 3U);
  EXPECT_EQ(shape->channels[1].width, kWidth / 2);
  EXPECT_EQ(shape->channels[1].precision, 8);
  EXPECT_EQ(shape->sample_type, WAVELANE_SAMPLE_F32);
  EXPECT_EQ(shape->packed_size, kSamples / 4 * sizeof(float));
}

TEST_F(CApi, AppliesLimits) {
  options.max_samples = kSamples - 1;
  EXPECT_EQ(decode(), WAVELANE_LIMIT);
  options.max_samples = kSamples;
  EXPECT_EQ(decode(), WAVELANE_OK);
  options.max_memory = 100;
  EXPECT_EQ(decode(), WAVELANE_LIMIT);

  wavelane_options_init(&options, sizeof options);
  options.max_box_size = 100;
  EXPECT_EQ(open(join({boxed(settings, color_box(Space::srgb), codestream.bytes()),
                       box("xml ", Bytes(200, ' '))})),
            WAVELANE_LIMIT);
}

TEST_F(CApi, RefusesValuesThatNameNothing) {
  for (const auto field :
       {&wavelane_options::color, &wavelane_options::ycc, &wavelane_options::sample_type,
        &wavelane_options::layout, &wavelane_options::device}) {
    for (const int32_t value : {-2, 99}) {
      wavelane_options_init(&options, sizeof options);
      options.*field = value;
      EXPECT_EQ(decode(), WAVELANE_INVALID);
    }
  }
  wavelane_options_init(&options, sizeof options);
  for (const int64_t tile : {int64_t{-2}, int64_t{2}, int64_t{1} << 32}) {
    options.tile = tile;
    EXPECT_EQ(decode(), WAVELANE_INVALID);
  }
}

TEST_F(CApi, RefusesOptionsThatWereNotSetUp) {
  EXPECT_EQ(wavelane_options_init(nullptr, sizeof options), WAVELANE_INVALID);
  EXPECT_EQ(wavelane_options_init(&options, sizeof(void*)), WAVELANE_INVALID);
  options.component_count = 1;
  EXPECT_EQ(decode(), WAVELANE_INVALID);
  options = {};
  EXPECT_EQ(decode(), WAVELANE_INVALID);
  EXPECT_TRUE(mentions("wavelane_options_init"));
}

TEST_F(CApi, AcceptsANewerCallersOptionsUnlessTheNewFieldsAreUsed) {
  struct {
    wavelane_options known;
    uint64_t added = 7;
  } newer;
  ASSERT_EQ(wavelane_options_init(&newer.known, sizeof newer), WAVELANE_OK);
  EXPECT_EQ(wavelane_open_memory(file.data(), file.size(), &newer.known, next_image(), &error),
            WAVELANE_OK);
  newer.added = 1;
  EXPECT_EQ(wavelane_open_memory(file.data(), file.size(), &newer.known, next_image(), &error),
            WAVELANE_UNSUPPORTED);
}

}  // namespace
}  // namespace wavelane::writer
