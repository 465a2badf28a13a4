// What is refused, and with which kind of error: other formats, Part 2, limits and wrong requests.
#include <algorithm>

#include "streams/support.hpp"

namespace wavelane::test {
namespace {

// Replaces some bytes in a segment of the main header.
struct Patch {
  Marker marker;
  int offset;
  Bytes bytes;
};

Case patched(Case image, const Patch& patch) {
  Bytes& body = image.segment(patch.marker).body;
  std::copy(patch.bytes.begin(), patch.bytes.end(), body.begin() + patch.offset);
  return image;
}

TEST(Refusal, EmptyInput) {
  EXPECT_FALSE(is_jpeg2000({}));
  EXPECT_THROW(decode_bytes({}), Error);
}

TEST(Refusal, OtherFormats) {
  for (const Bytes& start : {text("\x89PNG\r\n\x1A\n"), u32(0xFFD8FFE0), u32(0xFF4FFF52), u32(0)}) {
    const Bytes bytes = join({start, Bytes(100)});
    EXPECT_FALSE(is_jpeg2000(bytes));
    EXPECT_TRUE(is_refused(ErrorKind::invalid, bytes, {}, "JPEG 2000"));
  }
}

TEST(Refusal, AMissingFile) {
  EXPECT_TRUE(throws(ErrorKind::io, [] { Image::open("no such folder/image.jp2"); }));
}

TEST(Refusal, TheErrorOfASourceReachesTheCaller) {
  const Bytes bytes = Case({.area = {0, 0, 600, 600}, .coding = {{Coder::ht}}}).bytes();
  bool opened = false;
  const auto read = [&](uint64_t offset, std::span<uint8_t> out) {
    if (opened) throw Error(ErrorKind::cancelled, "given up");
    reader_of(bytes)(offset, out);
  };
  const Image image = Image::open(callback_source(bytes.size(), read));
  opened = true;
  for (const bool partial : {false, true}) {
    const auto action = [&] { decode_image(image, {.partial = partial, .threads = 3}); };
    EXPECT_TRUE(throws(ErrorKind::cancelled, action, "given up"));
  }
}

TEST(Refusal, ImpossibleHeaderValues) {
  const Patch patches[] = {
      {Marker::siz, 2, u32(0)},    // No width.
      {Marker::siz, 10, u32(32)},  // The origin at the far edge.
      {Marker::siz, 18, u32(0)},   // No tile width.
      {Marker::siz, 26, u32(1)},   // The first tile starts inside the image.
      {Marker::siz, 34, u16(0)},   // No components.
      {Marker::siz, 36, u8(38)},   // 39 bits.
      {Marker::siz, 37, u8(0)},    // No step.
      {Marker::cod, 1, u8(5)},     // A sixth order.
      {Marker::cod, 2, u16(0)},    // No layers.
      {Marker::cod, 5, u8(33)},    // 33 levels.
      {Marker::cod, 5, u8(3)},     // More levels than QCD has steps for.
      {Marker::cod, 6, {5, 4}},    // Blocks of 128 x 64.
      {Marker::cod, 0, u8(1)},     // Precinct sizes that are not there.
  };
  for (const Patch& patch : patches) {
    EXPECT_TRUE(is_refused(ErrorKind::invalid, patched(Case(), patch).bytes())) << &patch - patches;
  }
}

TEST(Refusal, MissingHeaderSegments) {
  for (const Marker marker : {Marker::cod, Marker::qcd}) {
    Case image;
    std::erase_if(image.stream.header,
                  [&](const Segment& segment) { return segment.marker == marker; });
    EXPECT_TRUE(is_refused(ErrorKind::invalid, image.bytes()));
  }
}

TEST(Refusal, AColourTransformOnUnlikeSizes) {
  const Case image({.components = {{}, {.step_x = 2}, {}}});
  EXPECT_TRUE(is_refused(ErrorKind::invalid, patched(image, {Marker::cod, 4, u8(1)}).bytes()));
}

// Declares one capability of T.801 table A.2.
Case extended(const Case& image, int bit) {
  return patched(image, {Marker::siz, 0, u16(0x8000 | 1 << bit)});
}

TEST(Refusal, PartTwoSegmentsAreNamed) {
  const struct {
    int bit;
    uint16_t marker;
    const char* words;
  } features[] = {{0, 0xFF70, "DC offset"},    {3, 0xFF71, "masking"},
                  {5, 0xFF72, "downsampling"}, {5, 0xFF73, "decomposition"},
                  {8, 0xFF74, "component"},    {8, 0xFF75, "component"},
                  {9, 0xFF76, "linear"},       {8, 0xFF77, "component"},
                  {6, 0xFF79, "kernel"},       {11, 0xFF5A, "precinct"}};
  for (const auto& [bit, marker, words] : features) {
    Case image = extended(Case(), bit);
    image.stream.header.push_back({Marker(marker), Bytes(8)});
    EXPECT_TRUE(is_refused(ErrorKind::unsupported, image.bytes(), {}, words)) << words;
    EXPECT_TRUE(is_refused(ErrorKind::unsupported, image.bytes(), kPartial, words)) << words;
  }
}

TEST(Refusal, PartTwoParametersAreNamed) {
  const Case image({.components = kThreeComponents, .coding = {{.roi = true}}});
  const struct {
    int bit;
    Patch patch;
    const char* words;
  } features[] = {{2, {Marker::qcd, 0, u8(0x49)}, "trellis"},
                  {6, {Marker::cod, 9, u8(2)}, "kernel"},
                  {8, {Marker::cod, 4, u8(2)}, "component"},
                  {10, {Marker::rgn, 1, u8(1)}, "region"}};
  for (const auto& [bit, patch, words] : features) {
    const Bytes bytes = patched(extended(image, bit), patch).bytes();
    EXPECT_TRUE(is_refused(ErrorKind::unsupported, bytes, {}, words)) << words;
  }
}

TEST(Refusal, FragmentedCodestreamsAreNamed) {
  const Bytes header = box("jp2h", join({image_header({}), color_box(Space::gray)}));
  const Bytes fragments = box("ftbl", box("flst", join({u16(1), Bytes(14)})));
  EXPECT_TRUE(is_refused(ErrorKind::unsupported, join({file_start("jpx "), header, fragments}), {},
                         "fragment"));
}

TEST(Refusal, WrongRequests) {
  const Bytes bytes = Case({.first_tile = kQuarterTile, .components = kThreeComponents}).bytes();
  const DecodeOptions requests[] = {{.reduce = -1},
                                    {.reduce = 3},
                                    {.layers = -1},
                                    {.region = {{0, 0, 33, 24}}},
                                    {.region = {{0, 24, 1, 1}}},
                                    {.region = {{2, 2, 0xFFFFFFFF, 1}}},
                                    {.tile = 4},
                                    {.region = {{0, 0, 1, 1}}, .tile = 0},
                                    {.components = {3}},
                                    {.components = {1, 1}},
                                    {.sample_type = SampleType::i8},
                                    {.threads = -1}};
  for (const DecodeOptions& request : requests) {
    EXPECT_TRUE(is_refused(ErrorKind::invalid, bytes, request)) << &request - requests;
  }
}

TEST(Refusal, AReductionPastTheLevelsOfOneTile) {
  const Case image({.first_tile = kQuarterTile, .tile_codings = {{2, {{.levels = 1}}}}});
  EXPECT_TRUE(is_refused(ErrorKind::invalid, image.bytes(), {.reduce = 2}));
}

TEST(Limits, Samples) {
  const Case image;
  EXPECT_TRUE(
      is_refused(ErrorKind::limit, image.bytes(), {.limits = {.max_samples = 32 * 24 - 1}}));
  EXPECT_TRUE(decodes_cleanly(image.bytes(), image.pixels, {.limits = {.max_samples = 32 * 24}}));
}

TEST(Limits, Memory) {
  const Bytes bytes = Case({.area = {0, 0, 200, 200}}).bytes();
  EXPECT_TRUE(is_refused(ErrorKind::limit, bytes, {.limits = {.max_memory = 30000}}, "memory"));
}

TEST(Limits, BoxSize) {
  const Bytes bytes = join({Case().jp2(color_box(Space::gray)), box("xml ", Bytes(2000, ' '))});
  EXPECT_TRUE(is_refused(ErrorKind::limit, bytes, {.limits = {.max_box_size = 1000}}, "box"));
}

TEST(Limits, BoxDepth) {
  const Bytes bytes =
      Case().jp2(join({color_box(Space::gray), box("res ", density_box("resc", 1, 1, 0))}));
  EXPECT_TRUE(is_refused(ErrorKind::limit, bytes, {.limits = {.max_box_depth = 1}}, "box"));
}

// A few bytes that claim one tile of `side` x `side` samples.
Case inflated(const Case& image, uint32_t side) {
  const Bytes size = join({u32(side), u32(side)});
  return patched(image, {Marker::siz, 2, join({size, Bytes(8), size})});
}

TEST(Limits, HugeClaimsAreRefused) {
  for (const uint32_t side : {200'000U, 0xFFFFFFFFU}) {
    EXPECT_TRUE(is_refused(ErrorKind::limit, inflated(Case(), side).bytes(), kPartial)) << side;
  }
  // Very many precincts and layers, of which a tiny region needs few.
  const Style style{.levels = 0, .precincts = {{0, 0}}};
  for (const Order order : {Order::lrcp, Order::rpcl}) {
    const Case image({.area = {0, 0, 2, 2}, .coding = {.style = style, .order = order}});
    const Bytes bytes = patched(inflated(image, 1U << 31), {Marker::cod, 2, u16(65535)}).bytes();
    EXPECT_THROW(decode_bytes(bytes, {.region = {{1 << 30, 1 << 30, 8, 8}}}), Error);
  }
}

TEST(Limits, TilesThatHoldNoSamplesStillCountAsWork) {
  // 65,025 tiles of one point, and 1,000 components that have a sample in the corner tiles alone.
  const Case image({.area = {0, 0, 1, 1},
                    .components = std::vector<Component>(1000, {8, false, 254, 254}),
                    .coding = {{.levels = 32}}});
  const Case spread =
      patched(image, {Marker::siz, 2, join({u32(255), u32(255), Bytes(8), u32(1), u32(1)})});
  EXPECT_TRUE(is_refused(ErrorKind::limit, spread.bytes(), kPartial, "work"));
}

TEST(Refusal, ColourSpacesOfPartTwoAreNamedButDecodeRaw) {
  const Case image({.components = kThreeComponents});
  const Bytes bytes = image.jp2(color_box(Space(9)));
  EXPECT_TRUE(is_refused(ErrorKind::unsupported, bytes, {}, "PhotoYCC"));
  EXPECT_TRUE(decodes_cleanly(bytes, image.pixels));
  EXPECT_TRUE(decodes_leniently(image.jp2(color_box(Space(999))), image.pixels, {}));
}

}  // namespace
}  // namespace wavelane::test
