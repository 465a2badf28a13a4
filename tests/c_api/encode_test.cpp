// Encoding and recoding through the C ABI.
#include "wavelane/encode.hpp"

#include "fixture.hpp"

namespace wavelane::writer {
namespace {

class CEncode : public CApi {
 protected:
  void SetUp() override {
    CApi::SetUp();
    ASSERT_EQ(wavelane_picture_init(&picture, sizeof picture), WAVELANE_OK);
    ASSERT_EQ(wavelane_encode_options_init(&encoding, sizeof encoding), WAVELANE_OK);
    ASSERT_EQ(wavelane_recode_options_init(&recoding, sizeof recoding), WAVELANE_OK);
    ASSERT_EQ(wavelane_encoder_create(&encoder, &error), WAVELANE_OK);
    picture.channels = channels.data();
    picture.channel_count = channels.size();
    picture.color_space = WAVELANE_SPACE_RGB;
  }

  void TearDown() override {
    wavelane_encoder_free(encoder);
    CApi::TearDown();
  }

  wavelane_status encode(wavelane_write write = nullptr, void* user = nullptr) {
    return wavelane_encode_packed(encoder, &picture, &encoding, samples.data(), samples.size(),
                                  write, user, &error);
  }

  const wavelane_encode_report& report() const { return *wavelane_encoder_report(encoder); }

  Bytes result() const {
    const auto* const data = static_cast<const uint8_t*>(report().data);
    return {data, data + report().size};
  }

  Bytes decoded_result() {
    EXPECT_EQ(open(result()), WAVELANE_OK) << error.message;
    EXPECT_EQ(decode(), WAVELANE_OK) << error.message;
    return output;
  }

  std::vector<wavelane_channel> channels{3, {kWidth, kHeight, 8, false, WAVELANE_ROLE_COLOR}};
  Bytes samples = expected();
  wavelane_picture picture{};
  wavelane_encode_options encoding{};
  wavelane_recode_options recoding{};
  wavelane_encoder* encoder = nullptr;
};

wavelane_status append_to(void* bytes, const void* data, size_t size) {
  Bytes& out = *static_cast<Bytes*>(bytes);
  out.insert(out.end(), static_cast<const uint8_t*>(data),
             static_cast<const uint8_t*>(data) + size);
  return WAVELANE_OK;
}

TEST_F(CEncode, IsLosslessByDefault) {
  EXPECT_EQ(wavelane_encoder_report(encoder), nullptr);
  ASSERT_EQ(wavelane_encode_packed(encoder, &picture, nullptr, samples.data(), samples.size(),
                                   nullptr, nullptr, &error),
            WAVELANE_OK)
      << error.message;
  EXPECT_TRUE(report().exact);
  EXPECT_FALSE(report().has_psnr);
  EXPECT_EQ(decoded_result(), samples);
  EXPECT_EQ(wavelane_image_info(image)->format, WAVELANE_FORMAT_JP2);
}

TEST_F(CEncode, TakesPlanesWithAnyStrides) {
  constexpr ptrdiff_t kRow = ptrdiff_t{kWidth} * 3;
  Bytes upside_down;
  for (auto row = samples.end(); row != samples.begin(); row -= kRow)
    upside_down.insert(upside_down.end(), row - kRow, row);
  std::vector<wavelane_plane> planes;
  for (size_t c = 0; c < channels.size(); ++c) {
    planes.push_back(
        {&upside_down[kSamples - kRow + c], WAVELANE_SAMPLE_U8, kWidth, kHeight, 3, -kRow});
  }
  ASSERT_EQ(wavelane_encode_planes(encoder, &picture, &encoding, planes.data(), planes.size(),
                                   nullptr, nullptr, &error),
            WAVELANE_OK)
      << error.message;
  EXPECT_EQ(decoded_result(), samples);
}

TEST_F(CEncode, OptionsMeanWhatTheyDoInCpp) {
  const std::vector<double> targets = {1500, 2500};
  const wavelane_region roi{1, 2, 9, 8};
  const wavelane_size precinct{32, 16};
  const std::vector<wavelane_point> steps(3, {2, 1});
  const wavelane_progression_change change{0, 3, 0, 3, 3, WAVELANE_RLCP};
  const wavelane_bytes words{"<a/>", 4};
  const std::array<uint8_t, 16> id{1, 2, 3};
  const wavelane_uuid_box box{id.data(), {"x", 1}};
  picture.density = {1000, 2000};
  encoding.targets = targets.data();
  encoding.target_count = targets.size();
  encoding.unit = WAVELANE_UNIT_BYTES;
  encoding.lossless = encoding.visual_weights = encoding.verify = true;
  encoding.roi = &roi;
  encoding.color_transform = 0;
  encoding.levels = 2;
  encoding.block_style = WAVELANE_STYLE_RESET;
  encoding.block = {16, 8};
  encoding.tile = {64, 32};
  encoding.precincts = &precinct;
  encoding.offset = {4, 3};
  encoding.tile_offset = {2, 1};
  encoding.subsampling = steps.data();
  encoding.subsampling_count = steps.size();
  encoding.packets = {
      WAVELANE_RPCL, &change, 1, WAVELANE_BY_RESOLUTION, WAVELANE_HEADERS_TILE_PARTS, 1, 0, 1, 0};
  encoding.comments = encoding.xml_boxes = &words;
  encoding.uuid_boxes = &box;
  encoding.precinct_count = encoding.comment_count = encoding.xml_box_count =
      encoding.uuid_box_count = 1;
  ASSERT_EQ(encode(), WAVELANE_OK) << error.message;
  EXPECT_TRUE(report().verified);
  ASSERT_EQ(report().layer_count, 3U);
  EXPECT_LE(report().layer_sizes[0], targets[0]);

  const Shape same{.channels = {3, {kWidth, kHeight, 8, false, Role::color}},
                   .color_space = ColorSpace::rgb,
                   .density = Density{1000, 2000}};
  const PacketOptions packets{.progression = Progression::rpcl,
                              .changes = {{0, 3, 0, 3, 3, Progression::rlcp}},
                              .tile_parts = TileParts{.by_resolution = true},
                              .headers = HeaderPlace::tile_parts,
                              .sop = true,
                              .eph = false,
                              .tlm = true,
                              .plt = false};
  const UuidBox uuid{id, {'x'}};
  const Metadata metadata{{"<a/>"}, {uuid}};
  const EncodeOptions in_cpp{.targets = targets,
                             .unit = Unit::bytes,
                             .lossless = true,
                             .visual_weights = true,
                             .roi = Region{1, 2, 9, 8},
                             .color_transform = false,
                             .levels = 2,
                             .block = Size{16, 8},
                             .block_style = block_style::reset,
                             .precincts = {{32, 16}},
                             .tile = Size{64, 32},
                             .offset = {4, 3},
                             .tile_offset = {2, 1},
                             .subsampling = {3, Point{2, 1}},
                             .packets = packets,
                             .comments = {"<a/>"},
                             .metadata = metadata};
  EXPECT_EQ(
      result(),
      Encoder().encode(same, packed_view(same, Layout::interleaved, samples.data()), in_cpp).bytes);
}

TEST_F(CEncode, ReportsTheQualityOfALossyFile) {
  encoding.ht = 1;
  encoding.boxed = 0;
  encoding.quality = 50;
  encoding.profile = encoding.verify = true;
  ASSERT_EQ(encode(), WAVELANE_OK) << error.message;
  EXPECT_FALSE(report().exact);
  EXPECT_TRUE(report().has_psnr);
  EXPECT_GT(report().psnr, 10);
  EXPECT_GT(report().stage_count, 0U);
  EXPECT_NE(decoded_result(), samples);
  EXPECT_EQ(wavelane_image_info(image)->format, WAVELANE_FORMAT_CODESTREAM);
  EXPECT_EQ(wavelane_image_info(image)->coding.coder, WAVELANE_CODER_HT);
}

TEST_F(CEncode, WritesThroughACallback) {
  const std::string large(100000, ' ');
  const wavelane_bytes xml{large.data(), large.size()};
  encoding.xml_boxes = &xml;
  encoding.xml_box_count = 1;
  Bytes written;
  ASSERT_EQ(encode(append_to, &written), WAVELANE_OK) << error.message;
  EXPECT_EQ(report().data, nullptr);
  EXPECT_EQ(report().size, written.size());
  EXPECT_EQ(
      encode([](void*, const void*, size_t) -> wavelane_status { return WAVELANE_CANCELLED; }),
      WAVELANE_CANCELLED);
  EXPECT_EQ(wavelane_encoder_report(encoder), nullptr);
  ASSERT_EQ(encode(), WAVELANE_OK);
  EXPECT_EQ(result(), written);
}

TEST_F(CEncode, RecodesItsOwnLastResult) {
  ASSERT_EQ(encode(), WAVELANE_OK) << error.message;
  ASSERT_EQ(wavelane_open_memory(report().data, report().size, nullptr, next_image(), &error),
            WAVELANE_OK);
  recoding.ht = 1;
  recoding.verify = true;
  ASSERT_EQ(wavelane_recode(encoder, image, &recoding, nullptr, nullptr, &error), WAVELANE_OK)
      << error.message;
  EXPECT_EQ(report().method, WAVELANE_METHOD_COEFFICIENTS);
  EXPECT_EQ(decoded_result(), samples);
  EXPECT_EQ(wavelane_image_info(image)->format, WAVELANE_FORMAT_JPH);
}

TEST_F(CEncode, RecodesPackets) {
  Bytes written;
  ASSERT_EQ(wavelane_recode(encoder, image, nullptr, append_to, &written, &error), WAVELANE_OK)
      << error.message;
  EXPECT_EQ(report().method, WAVELANE_METHOD_COPY);
  EXPECT_EQ(written, file);
  recoding.layers = 1;
  recoding.packets.progression = WAVELANE_CPRL;
  ASSERT_EQ(wavelane_recode(encoder, image, &recoding, nullptr, nullptr, &error), WAVELANE_OK)
      << error.message;
  ASSERT_EQ(open(result()), WAVELANE_OK);
  EXPECT_EQ(wavelane_image_info(image)->coding.layers, 1);
  EXPECT_EQ(wavelane_image_info(image)->coding.progression, WAVELANE_CPRL);
}

TEST_F(CEncode, RefusesMisuse) {
  const auto refuses = [&](auto& field, auto value, const char* cause) {
    const auto old = std::exchange(field, value);
    EXPECT_EQ(encode(), WAVELANE_INVALID) << cause;
    EXPECT_TRUE(mentions(cause)) << error.message;
    field = old;
  };
  refuses(encoder, nullptr, "encoder is null");
  refuses(picture.struct_size, 0, "wavelane_picture_init");
  refuses(picture.channels, nullptr, "channels is null");
  refuses(picture.channel_count, 0, "");
  refuses(picture.sample_type, WAVELANE_SAMPLE_U16, "the buffer holds");
  refuses(picture.icc_profile.size, 1, "null");
  refuses(channels[1].role, 9, "role");
  refuses(channels[1].precision, 7, "");
  refuses(encoding.struct_size, 0, "wavelane_encode_options_init");
  refuses(encoding.ht, 2, "ht");
  refuses(encoding.preset, -1, "preset");
  refuses(encoding.target_count, 1, "targets is null");
  refuses(encoding.packets.tile_parts, 8, "tile-parts");
  refuses(encoding.block_style, 256, "block style");
  EXPECT_EQ(
      wavelane_encode_planes(encoder, nullptr, nullptr, nullptr, 0, nullptr, nullptr, nullptr),
      WAVELANE_INVALID);
  EXPECT_EQ(wavelane_recode(encoder, nullptr, nullptr, nullptr, nullptr, nullptr),
            WAVELANE_INVALID);
  EXPECT_EQ(wavelane_recode_options_init(&recoding, 1), WAVELANE_INVALID);
  encoding.max_memory = 100;
  EXPECT_EQ(encode(), WAVELANE_LIMIT);
}

}  // namespace
}  // namespace wavelane::writer
