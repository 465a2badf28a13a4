// Batches of encodes, and the wavelet transform, through the C ABI.
#include "wavelane/encode_batch.h"

#include "fixture.hpp"
#include "wavelane/wavelet.h"

namespace wavelane::writer {
namespace {

TEST_F(CApi, EachItemOfAnEncodeBatchHasItsOwnFileAndStatus) {
  Bytes samples = expected({0, 0, kWidth, kHeight}, {1});
  const wavelane_channel channel{.width = kWidth, .height = kHeight, .precision = 8};
  wavelane_picture picture;
  ASSERT_EQ(wavelane_picture_init(&picture, sizeof picture), WAVELANE_OK);
  picture.channels = &channel;
  picture.channel_count = 1;
  const wavelane_plane plane{samples.data(), WAVELANE_SAMPLE_U8, kWidth, kHeight, 1, kWidth};
  const wavelane_encode_item items[] = {{&picture, nullptr, 0}, {&picture, &plane, 1}};

  wavelane_encode_batch* batch = nullptr;
  wavelane_batch_encoder* encoder = nullptr;
  ASSERT_EQ(wavelane_encode_batch_create(items, 2, nullptr, &batch, &error), WAVELANE_OK);
  ASSERT_EQ(wavelane_batch_encoder_create(&encoder, &error), WAVELANE_OK);
  EXPECT_EQ(wavelane_encode_batch_run(encoder, batch, &error), WAVELANE_OK);
  wavelane_batch_encoder_free(encoder);
  EXPECT_EQ(wavelane_encode_batch_item_result(batch, 0, &error), nullptr);
  EXPECT_EQ(error.status, WAVELANE_INVALID);
  EXPECT_GT(wavelane_encode_batch_report(batch)->peak_memory, 0U);
  const wavelane_encode_report* result = wavelane_encode_batch_item_result(batch, 1, &error);
  ASSERT_NE(result, nullptr) << error.message;
  const auto* bytes = static_cast<const uint8_t*>(result->data);
  EXPECT_EQ(open({bytes, bytes + result->size}), WAVELANE_OK);
  wavelane_encode_batch_free(batch);
  ASSERT_EQ(decode(), WAVELANE_OK);
  EXPECT_EQ(output, samples);

  wavelane_encode_batch_options asked;
  ASSERT_EQ(wavelane_encode_batch_options_init(&asked, sizeof asked), WAVELANE_OK);
  asked.stream = &asked;
  EXPECT_EQ(wavelane_encode_batch_create(items, 2, &asked, &batch, &error), WAVELANE_INVALID);
}

TEST_F(CApi, TheWaveletGivesLevelsAndInverts) {
  using Row = std::array<int32_t, 5>;
  const auto plane_of = [](Row& row) {
    return wavelane_plane{row.data(), WAVELANE_SAMPLE_I32, 5, 1, 4, 20};
  };
  Row ramp{0, 10, 20, 34, 40};
  Row coefficients{};
  Row again{};
  const wavelane_plane planes[] = {plane_of(ramp), plane_of(coefficients), plane_of(again)};
  wavelane_wavelet_options asked;
  ASSERT_EQ(wavelane_wavelet_options_init(&asked, sizeof asked), WAVELANE_OK);
  asked.levels = 1;
  wavelane_wavelet_transform* transform = nullptr;
  ASSERT_EQ(wavelane_wavelet_create(&transform, &error), WAVELANE_OK);
  wavelane_wavelet_level level{};
  EXPECT_EQ(wavelane_wavelet_forward(transform, planes, planes + 1, &asked, &level, &error),
            WAVELANE_OK);
  EXPECT_EQ(coefficients, (Row{0, 21, 42, 0, 4}));
  EXPECT_EQ(level.hl.x, 3U);
  EXPECT_EQ(level.hl.width, 2U);
  EXPECT_EQ(wavelane_wavelet_inverse(transform, planes + 1, planes + 2, &asked, nullptr, &error),
            WAVELANE_OK);
  EXPECT_EQ(again, ramp);
  EXPECT_EQ(wavelane_wavelet_forward(transform, planes, nullptr, &asked, nullptr, &error),
            WAVELANE_INVALID);
  wavelane_wavelet_free(transform);
}

}  // namespace
}  // namespace wavelane::writer
