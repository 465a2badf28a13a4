// The structure of boxed files and their metadata.
#include "streams/support.hpp"

namespace wavelane::test {
namespace {

Bytes gray() { return color_box(Space::gray); }

// A grey file up to its codestream box.
Bytes head_of(const Settings& settings) {
  return join({file_start(), box("jp2h", join({image_header(settings), gray()}))});
}

Info info_of(const Bytes& bytes) { return Image::open(bytes).info(); }

TEST(Boxes, TheFormatIsToldByTheBytes) {
  const Case classic;
  const Case ht({.coding = {{Coder::ht}}});
  const std::pair<Bytes, Format> files[] = {
      {classic.bytes(), Format::codestream},
      {classic.jp2(gray()), Format::jp2},
      {boxed(ht.settings, gray(), ht.bytes(), "jph "), Format::jph},
      {boxed(classic.settings, gray(), classic.bytes(), "jpx "), Format::jpx}};
  for (const auto& [bytes, format] : files) {
    EXPECT_TRUE(is_jpeg2000(std::span(bytes).first(12)));
    EXPECT_EQ(info_of(bytes).format, format);
    EXPECT_TRUE(decodes_cleanly(bytes, classic.pixels, {}));
  }
}

TEST(Boxes, JphNeedsNoColourBox) {
  const Case image({.coding = {{Coder::ht}}});
  Bytes bytes = boxed(image.settings, {}, image.bytes(), "jph ");
  bytes[file_start().size() + 8 + 20] = 1;  // UnkC.
  EXPECT_TRUE(decodes_cleanly(bytes, image.pixels, {}));
}

TEST(Boxes, MixedDepthsAgreeWithTheHeader) {
  const Case image({.components = {{8}, {3, true}}});
  EXPECT_TRUE(decodes_cleanly(image.jp2(gray()), image.pixels));
}

TEST(Boxes, AnImageHeaderThatContradictsSizIsALeniency) {
  const Case image;
  for (const Settings& claimed : {Settings{.area = {0, 0, 31, 24}}, Settings{.components = {{7}}},
                                  Settings{.components = kThreeComponents}}) {
    const Bytes bytes = boxed(claimed, gray(), image.bytes());
    EXPECT_TRUE(decodes_leniently(bytes, image.pixels, {}));
    EXPECT_EQ(info_of(bytes).width, 32U);
    EXPECT_FALSE(info_of(bytes).warnings.empty());
  }
  Bytes no_components = image.jp2(gray());
  no_components[file_start().size() + 8 + 17] = 0;
  EXPECT_TRUE(decodes_leniently(no_components, image.pixels, {}));
}

TEST(Boxes, ResolutionIsReportedAndFollowsTheReduction) {
  const Bytes densities =
      join({density_box("resc", 118, 59, 2), density_box("resd", 28340, 14170, -1)});
  const Info info = info_of(Case().jp2(join({gray(), box("res ", densities)})));
  ASSERT_TRUE(info.capture_density && info.display_density);
  EXPECT_DOUBLE_EQ(info.capture_density->x, 11800);
  EXPECT_DOUBLE_EQ(info.capture_density->y, 5900);
  EXPECT_DOUBLE_EQ(info.display_density->x, 2834);

  const Bytes captured = Case().jp2(join({gray(), box("res ", density_box("resc", 118, 59, 2))}));
  EXPECT_DOUBLE_EQ(Image::open(captured).shape({.reduce = 1}).density.value().x, 5900);
}

TEST(Boxes, XmlAndUuidAreKeptFromBothSidesOfTheCodestream) {
  const Case image;
  const std::string first("<a>\xC3\xA9\0</a>", 10);
  const Bytes bytes = join({head_of(image.settings), box("xml ", text(first)), box("odd ", {1, 2}),
                            box("jp2c", image.bytes()), box("xml ", text("<b/>")),
                            box("uuid", join({Bytes(16, 7), text("data")}))});
  const Info info = info_of(bytes);
  EXPECT_EQ(info.xml, (std::vector<std::string>{first, "<b/>"}));
  ASSERT_EQ(info.uuids.size(), 1U);
  EXPECT_EQ(info.uuids[0].id[15], 7);
  EXPECT_EQ(info.uuids[0].data, text("data"));
  EXPECT_TRUE(decodes_cleanly(bytes, image.pixels, {}));
}

TEST(Boxes, ALargeProfileIsCarriedAndNotApplied) {
  const Case image({.components = kThreeComponents});
  Bytes profile = join({u32(272'000), Bytes(8), text("mntrRGB XYZ "), Bytes(12), text("acsp")});
  profile.resize(272'000);
  const Bytes bytes = image.jp2(icc_box(profile));
  EXPECT_TRUE(info_of(bytes).icc_profile == profile);
  EXPECT_TRUE(decode_bytes(bytes).shape().icc_profile == profile);
  EXPECT_TRUE(decodes_cleanly(bytes, image.pixels, {}));
}

TEST(Boxes, TheLastBoxMayHaveNoLength) {
  const Case image;
  const Bytes bytes = join({head_of(image.settings), u32(0), text("jp2c"), image.bytes()});
  EXPECT_TRUE(decodes_cleanly(bytes, image.pixels, {}));
}

TEST(Boxes, TheFirstColourBoxThatIsUnderstoodCounts) {
  const Bytes unknown_method = box("colr", {9, 0, 0, 1, 2, 3, 4});
  const Bytes bytes = Case().jp2(join({unknown_method, gray(), color_box(Space::srgb)}));
  EXPECT_EQ(info_of(bytes).color_space, ColorSpace::gray);
}

TEST(Boxes, BadMetadataIsALeniency) {
  const Case image;
  const Bytes descriptions[] = {box("colr", {1, 0}), join({gray(), box("res ", box("resc", {1}))}),
                                join({gray(), definition_box({{5, 0, 1}})}),
                                join({gray(), box("cdef", u16(3))})};
  for (const Bytes& description : descriptions) {
    EXPECT_TRUE(decodes_leniently(image.jp2(description), image.pixels, {}))
        << &description - descriptions;
  }
  for (const Bytes& tail : {box("uuid", {1, 2, 3}), join({u32(1000), text("xml <cut")})}) {
    EXPECT_TRUE(decodes_leniently(join({image.jp2(gray()), tail}), image.pixels, {}));
  }
}

TEST(Boxes, AMappingOutsideTheHeaderBoxIsALeniency) {
  const Case image({.components = {{1}}});
  const Bytes header = join({image_header(image.settings), gray(), palette_box({{{}, {0, 200}}})});
  const Bytes bytes =
      join({file_start(), box("jp2h", header), mapping_box({{0, 0}}), box("jp2c", image.bytes())});
  Pixels expected = image.pixels;
  for (int64_t& value : expected[0].values) value *= 200;
  EXPECT_TRUE(decodes_leniently(bytes, expected, {}));
}

TEST(Boxes, AnyBoxMayHaveALongLength) {
  const auto long_box = [](std::string_view type, const Bytes& content) {
    return join({long_box_header(type, content.size()), content});
  };
  const Case image;
  const Bytes header =
      join({image_header(image.settings), long_box("colr", {1, 0, 0, 0, 0, 0, 17})});
  const Bytes bytes =
      join({file_start(), long_box("jp2h", header), long_box("jp2c", image.bytes())});
  EXPECT_TRUE(decodes_cleanly(bytes, image.pixels, {}));
}

// Opens a file of `before`, `gap` zeros and `after`.
Image open_sparse(const Bytes& before, uint64_t gap, const Bytes& after) {
  const uint64_t gap_end = before.size() + gap;
  const auto read = [=](uint64_t offset, std::span<uint8_t> out) {
    if (out.size() > gap / 16) throw Error(ErrorKind::io, "the gap was read");
    for (uint8_t& byte : out) {
      byte = offset < before.size() ? before[offset]
             : offset < gap_end     ? 0
                                    : after[offset - gap_end];
      ++offset;
    }
  };
  return Image::open(callback_source(gap_end + after.size(), read));
}

TEST(Boxes, BoxesMayPassFourGibibytes) {
  constexpr uint64_t kGap = uint64_t{5} << 30;
  const Case image;
  const Bytes head = head_of(image.settings);
  const Bytes stream = image.bytes();
  const Image late =
      open_sparse(join({head, long_box_header("free", kGap)}), kGap, box("jp2c", stream));
  EXPECT_TRUE(same(samples_of(decode_image(late)), image.pixels));

  const Image padded =
      open_sparse(join({head, long_box_header("jp2c", stream.size() + kGap), stream}), kGap,
                  box("xml ", text("<far/>")));
  EXPECT_EQ(padded.info().xml, std::vector<std::string>{"<far/>"});
  EXPECT_TRUE(same(samples_of(decode_image(padded)), image.pixels));
}

}  // namespace
}  // namespace wavelane::test
