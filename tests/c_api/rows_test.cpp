// Rows, progress and cancellation through the C ABI.
#include "wavelane/rows.h"

#include <cstring>

#include "fixture.hpp"

namespace wavelane::writer {
namespace {

class CRows : public CApi {
 protected:
  static constexpr size_t kRowSize = kWidth * 3;

  void SetUp() override {
    CApi::SetUp();
    ASSERT_EQ(find_shape(), WAVELANE_OK);
    ASSERT_EQ(wavelane_picture_init(&picture, sizeof picture), WAVELANE_OK);
    picture.channels = shape->channels;
    picture.channel_count = shape->channel_count;
  }

  static wavelane_status append(void* user, const void* data, size_t size) {
    Bytes& bytes = *static_cast<Bytes*>(user);
    std::copy_n(static_cast<const uint8_t*>(data), size, std::back_inserter(bytes));
    return WAVELANE_OK;
  }

  void expect_holds_the_picture(Bytes bytes) {
    ASSERT_EQ(open(std::move(bytes)), WAVELANE_OK);
    ASSERT_EQ(decode(), WAVELANE_OK);
    EXPECT_EQ(output, expected());
  }

  wavelane_picture picture{};
};

TEST_F(CRows, PassFromAReaderToAWriter) {
  Bytes written;
  wavelane_reader* reader = nullptr;
  wavelane_writer* writer = nullptr;
  ASSERT_EQ(wavelane_reader_create(image, nullptr, &reader, &error), WAVELANE_OK);
  ASSERT_EQ(wavelane_writer_create(&picture, nullptr, append, &written, &writer, &error),
            WAVELANE_OK);
  Bytes band(4 * kRowSize);
  std::vector<wavelane_plane> planes;
  planes.reserve(3);
  for (int c = 0; c < 3; ++c)
    planes.push_back({&band[c], WAVELANE_SAMPLE_U8, kWidth, 4, 3, kRowSize});
  EXPECT_EQ(wavelane_read_packed(reader, 5, band.data(), band.size(), &error), WAVELANE_INVALID);
  for (uint32_t y = 0; y < kHeight; y += 8) {
    EXPECT_EQ(wavelane_reader_report(reader), nullptr);
    EXPECT_EQ(wavelane_writer_finish(writer, &error), WAVELANE_INVALID);
    ASSERT_EQ(wavelane_read_packed(reader, 4, band.data(), band.size(), &error), WAVELANE_OK);
    ASSERT_EQ(wavelane_write_planes(writer, planes.data(), 3, &error), WAVELANE_OK);
    ASSERT_EQ(wavelane_read_planes(reader, planes.data(), 3, &error), WAVELANE_OK);
    ASSERT_EQ(wavelane_write_packed(writer, 4, band.data(), band.size(), &error), WAVELANE_OK);
  }
  EXPECT_EQ(wavelane_read_packed(reader, 1, band.data(), band.size(), &error), WAVELANE_INVALID);
  EXPECT_EQ(wavelane_reader_report(reader)->warning_count, 0U);
  ASSERT_EQ(wavelane_writer_finish(writer, &error), WAVELANE_OK);
  EXPECT_EQ(wavelane_writer_report(writer)->size, written.size());
  wavelane_reader_free(reader);
  wavelane_writer_free(writer);
  expect_holds_the_picture(written);
}

TEST_F(CRows, AreFilledOnRequest) {
  const auto fill = [](void* user, uint32_t first, uint32_t end, const wavelane_plane* planes,
                       size_t /*count*/) -> wavelane_status {
    if (user == nullptr) return WAVELANE_IO;
    std::memcpy(planes[0].data, static_cast<uint8_t*>(user) + first * kRowSize,
                (end - first) * kRowSize);
    return WAVELANE_OK;
  };
  wavelane_encoder* encoder = nullptr;
  ASSERT_EQ(wavelane_encoder_create(&encoder, &error), WAVELANE_OK);
  Bytes samples = expected();
  Bytes written;
  for (void* user : {static_cast<void*>(nullptr), static_cast<void*>(samples.data())}) {
    EXPECT_EQ(
        wavelane_encode_rows(encoder, &picture, nullptr, fill, user, append, &written, &error),
        user == nullptr ? WAVELANE_IO : WAVELANE_OK);
  }
  wavelane_encoder_free(encoder);
  expect_holds_the_picture(written);
  EXPECT_EQ(wavelane_channel_rows(3, 5, 10), 2U);
}

TEST_F(CRows, AProgressCallbackCancels) {
  std::string step;
  options.progress_user = &step;
  options.progress = [](void* user, const char* name, double /*fraction*/) {
    *static_cast<std::string*>(user) = name;
    return false;
  };
  EXPECT_EQ(decode(), WAVELANE_CANCELLED);
  EXPECT_EQ(step, "decode");

  wavelane_encode_options encoding;
  ASSERT_EQ(wavelane_encode_options_init(&encoding, sizeof encoding), WAVELANE_OK);
  encoding.progress = options.progress;
  encoding.progress_user = &step;
  wavelane_writer* writer = nullptr;
  EXPECT_EQ(wavelane_writer_create(&picture, &encoding, append, &output, &writer, &error),
            WAVELANE_CANCELLED);
  EXPECT_EQ(step, "encode");
}

}  // namespace
}  // namespace wavelane::writer
