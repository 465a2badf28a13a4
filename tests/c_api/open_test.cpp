// Opening images from each kind of input, and what their headers say.
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "fixture.hpp"
#include "wavelane/wavelane.hpp"
#include "writer/boxes.hpp"

namespace wavelane::writer {
namespace {

std::string string_of(wavelane_bytes bytes) {
  return {static_cast<const char*>(bytes.data), bytes.size};
}

struct Reader {
  Bytes bytes;
  wavelane_status status = WAVELANE_OK;

  static wavelane_status read(void* user, uint64_t offset, void* out, size_t size) {
    const auto& reader = *static_cast<const Reader*>(user);
    EXPECT_LE(offset + size, reader.bytes.size());
    std::copy_n(reader.bytes.data() + offset, size, static_cast<uint8_t*>(out));
    return reader.status;
  }
};

TEST_F(CApi, GivesTheVersion) { EXPECT_EQ(wavelane_version(), version()); }

TEST_F(CApi, RecognisesJpeg2000) {
  EXPECT_TRUE(wavelane_is_jpeg2000(file.data(), 12));
  EXPECT_FALSE(wavelane_is_jpeg2000("Not a picture", 12));
  EXPECT_FALSE(wavelane_is_jpeg2000(nullptr, 12));
}

TEST_F(CApi, DescribesACodestream) {
  const wavelane_info& info = *wavelane_image_info(image);
  EXPECT_EQ(info.format, WAVELANE_FORMAT_CODESTREAM);
  EXPECT_EQ(info.width, kWidth);
  EXPECT_EQ(info.grid.height, kHeight);
  EXPECT_EQ(info.tile_width, 32U);
  EXPECT_EQ(info.tiles_across, 2U);
  EXPECT_EQ(info.tiles_down, 1U);
  ASSERT_EQ(info.component_count, 3U);
  EXPECT_EQ(info.components[2].height, kHeight);
  EXPECT_EQ(info.components[2].precision, 8);
  EXPECT_EQ(info.coding.coder, WAVELANE_CODER_CLASSIC);
  EXPECT_TRUE(info.coding.reversible);
  EXPECT_EQ(info.coding.layers, 2);
  EXPECT_EQ(info.coding.progression, WAVELANE_RPCL);
  EXPECT_EQ(info.enumerated_color_space, -1);
  EXPECT_EQ(info.capture_density.x, 0);
  ASSERT_EQ(info.comment_count, 1U);
  EXPECT_EQ(string_of(info.comments[0]), settings.comment);
  EXPECT_EQ(info.warning_count, 0U);
}

TEST_F(CApi, DescribesBoxes) {
  const Bytes description =
      join({color_box(Space::srgb), box("res ", density_box("resc", 3, 4, 3))});
  ASSERT_EQ(open(join({boxed(settings, description, codestream.bytes()), box("xml ", text("<a/>")),
                       box("uuid", text("0123456789abcdefcontent"))})),
            WAVELANE_OK);
  const wavelane_info& info = *wavelane_image_info(image);
  EXPECT_EQ(info.format, WAVELANE_FORMAT_JP2);
  EXPECT_EQ(info.color_space, WAVELANE_SPACE_RGB);
  EXPECT_EQ(info.enumerated_color_space, 16);
  EXPECT_DOUBLE_EQ(info.capture_density.x, 3000);
  EXPECT_DOUBLE_EQ(info.capture_density.y, 4000);
  ASSERT_EQ(info.xml_box_count, 1U);
  EXPECT_EQ(string_of(info.xml_boxes[0]), "<a/>");
  ASSERT_EQ(info.uuid_box_count, 1U);
  EXPECT_EQ(string_of({info.uuid_boxes[0].id, 16}), "0123456789abcdef");
  EXPECT_EQ(string_of(info.uuid_boxes[0].content), "content");
}

TEST_F(CApi, OpensAFile) {
  const std::string path = testing::TempDir() + "wavelane_c_api_" + std::to_string(getpid());
  std::ofstream(path, std::ios::binary) << string_of({file.data(), file.size()});
  ASSERT_EQ(wavelane_open_file(path.c_str(), nullptr, next_image(), &error), WAVELANE_OK);
  std::filesystem::remove(path);
  ASSERT_EQ(decode(), WAVELANE_OK) << error.message;
  EXPECT_EQ(output, expected());

  EXPECT_EQ(wavelane_open_file(path.c_str(), nullptr, next_image(), &error), WAVELANE_IO);
  EXPECT_EQ(image, nullptr);
}

TEST_F(CApi, OpensAReader) {
  Reader reader{file};
  ASSERT_EQ(wavelane_open_reader(Reader::read, &reader, file.size(), nullptr, next_image(), &error),
            WAVELANE_OK);
  ASSERT_EQ(decode(), WAVELANE_OK) << error.message;
  EXPECT_EQ(output, expected());
}

TEST_F(CApi, PassesOnAReadersFailure) {
  for (const auto& [returned, reported] : {std::pair<int, int>{WAVELANE_IO, WAVELANE_IO},
                                           {WAVELANE_CANCELLED, WAVELANE_CANCELLED},
                                           {-5, WAVELANE_IO}}) {
    Reader reader{file, returned};
    EXPECT_EQ(
        wavelane_open_reader(Reader::read, &reader, file.size(), nullptr, next_image(), &error),
        reported);
    EXPECT_TRUE(error.has_offset);
  }
}

TEST_F(CApi, DescribesAFaultAndThenClearsIt) {
  Bytes damaged = file;
  damaged[42] = 99;  // The first component's depth.
  EXPECT_EQ(open(damaged), WAVELANE_INVALID);
  EXPECT_EQ(image, nullptr);
  EXPECT_EQ(error.status, WAVELANE_INVALID);
  EXPECT_TRUE(error.has_offset);
  EXPECT_LT(error.offset, codestream.header_bytes().size());
  EXPECT_STRNE(error.message, "");

  EXPECT_EQ(open(codestream.bytes()), WAVELANE_OK);
  EXPECT_EQ(error.status, WAVELANE_OK);
  EXPECT_FALSE(error.has_offset);
  EXPECT_STREQ(error.message, "");
}

TEST_F(CApi, RefusesEmptyAndForeignInput) {
  EXPECT_NE(open({}), WAVELANE_OK);
  EXPECT_EQ(open(text("This is not a JPEG 2000 file.")), WAVELANE_INVALID);
}

TEST_F(CApi, OpeningRefusesNullPointers) {
  EXPECT_EQ(wavelane_open_memory(nullptr, 9, nullptr, next_image(), &error), WAVELANE_INVALID);
  EXPECT_TRUE(mentions("null"));
  EXPECT_EQ(wavelane_open_memory(file.data(), file.size(), nullptr, nullptr, nullptr),
            WAVELANE_INVALID);
  EXPECT_EQ(wavelane_open_file(nullptr, nullptr, &image, nullptr), WAVELANE_INVALID);
  EXPECT_EQ(wavelane_open_reader(nullptr, nullptr, 9, nullptr, &image, nullptr), WAVELANE_INVALID);
  EXPECT_EQ(wavelane_image_info(nullptr), nullptr);
}

}  // namespace
}  // namespace wavelane::writer
