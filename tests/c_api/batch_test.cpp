// Batches through the C ABI.
#include "wavelane/batch.h"

#include "fixture.hpp"

namespace wavelane::writer {
namespace {

class CBatch : public CApi {
 protected:
  void SetUp() override {
    CApi::SetUp();
    ASSERT_EQ(wavelane_batch_options_init(&batch_options, sizeof batch_options), WAVELANE_OK);
    ASSERT_EQ(wavelane_batch_decoder_create(&batch_decoder, &error), WAVELANE_OK);
    batch_options.decode = &options;
  }

  void TearDown() override {
    wavelane_batch_free(batch);
    wavelane_batch_decoder_free(batch_decoder);
    CApi::TearDown();
  }

  wavelane_status run(const std::vector<wavelane_batch_item>& items) {
    wavelane_batch_free(batch);
    wavelane_status status =
        wavelane_batch_create(items.data(), items.size(), &batch_options, &batch, &error);
    if (status == WAVELANE_OK) status = wavelane_batch_prepare(batch, &error);
    if (status == WAVELANE_OK) status = wavelane_batch_submit(batch_decoder, batch, &error);
    return status == WAVELANE_OK ? wavelane_batch_wait(batch_decoder, &error) : status;
  }

  wavelane_batch_options batch_options{};
  wavelane_batch_decoder* batch_decoder = nullptr;
  wavelane_batch* batch = nullptr;
};

TEST_F(CBatch, EachItemHasItsOwnRequestAndStatus) {
  const wavelane_region region{3, 4, 10, 5};
  const uint32_t second_tile = 1;
  const int32_t too_far = 9;
  options.profile = true;
  ASSERT_EQ(
      run({{image, &region}, {.image = image, .reduce = &too_far}, {image, nullptr, &second_tile}}),
      WAVELANE_OK)
      << error.message;

  const auto bytes_of_item = [&](size_t index) {
    const wavelane_batch_result* result = wavelane_batch_item_result(batch, index, &error);
    if (result == nullptr) return Bytes();
    const auto* first = static_cast<const uint8_t*>(result->planes[0].data);
    EXPECT_EQ(first == wavelane_batch_data(batch), index == 0);
    return Bytes(first, first + result->shape->packed_size);
  };
  EXPECT_EQ(bytes_of_item(0), expected({3, 4, 13, 9}));
  EXPECT_EQ(bytes_of_item(2), expected({32, 0, kWidth, kHeight}));
  EXPECT_EQ(bytes_of_item(1), Bytes());
  EXPECT_TRUE(error.status == WAVELANE_INVALID && mentions("reduce"));
  EXPECT_EQ(bytes_of_item(3), Bytes());
  EXPECT_TRUE(mentions("no item 3"));

  const wavelane_report* report = wavelane_batch_report(batch);
  EXPECT_EQ(report->device, WAVELANE_DEVICE_CPU);
  EXPECT_GT(report->stage_count, 0);
  EXPECT_GT(report->peak_memory, 0);
}

TEST_F(CBatch, ScalesFloatsInTheCallersPlanes) {
  const uint32_t green = 1;
  const float half = 0.5F;
  options.components = &green;
  options.component_count = 1;
  batch_options.scale = &half;
  batch_options.scale_count = 1;
  std::vector<float> samples(kWidth * kHeight);
  const wavelane_plane plane{samples.data(), WAVELANE_SAMPLE_F32, kWidth, kHeight, 4, 4 * kWidth};
  ASSERT_EQ(run({{.image = image, .planes = &plane, .plane_count = 1}}), WAVELANE_OK);
  for (size_t i = 0; i < samples.size(); ++i) ASSERT_EQ(samples[i], half * pixels[1].values[i]);
}

TEST_F(CBatch, MisuseIsAnError) {
  EXPECT_EQ(run({{}}), WAVELANE_INVALID);
  EXPECT_EQ(batch, nullptr);
  EXPECT_EQ(wavelane_batch_submit(batch_decoder, nullptr, &error), WAVELANE_INVALID);
  EXPECT_EQ(wavelane_batch_wait(nullptr, &error), WAVELANE_INVALID);
  EXPECT_EQ(wavelane_batch_item_result(nullptr, 0, nullptr), nullptr);
  EXPECT_EQ(wavelane_batch_report(nullptr), nullptr);
  batch_options.memory = 2;
  EXPECT_EQ(run({{image}}), WAVELANE_INVALID);
  batch_options.memory = WAVELANE_MEMORY_DEVICE;
  options.device_index = 999;
  EXPECT_EQ(run({{image}}), WAVELANE_DEVICE);
}

}  // namespace
}  // namespace wavelane::writer
