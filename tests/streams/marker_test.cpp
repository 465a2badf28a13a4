// Codestream headers: what they report, their unusual but legal forms, and the leniencies.
#include <algorithm>
#include <atomic>

#include "streams/support.hpp"

namespace wavelane::test {
namespace {

// Four tiles of three parts each.
Case split_tiles(bool interleaved = false) {
  return Case({.first_tile = kQuarterTile,
               .coding = {.layers = 2},
               .tile_parts = 3,
               .interleave_tiles = interleaved});
}

TEST(Markers, InfoTellsTheMainHeader) {
  const Style style{.levels = 3, .block = {5, 4}, .flags = kStyleBypass | kStyleCausal};
  const Bytes bytes = Case({.area = {5, 7, 45, 37},
                            .first_tile = {2, 3, 18, 23},
                            .components = {{12}, {12}, {12}, {5, true, 2, 3}},
                            .coding = {.style = style,
                                       .component_styles = {{3, {.levels = 1}}},
                                       .order = Order::pcrl,
                                       .layers = 4,
                                       .color_transform = true},
                            .comment = "Caf\xE9"})
                          .bytes();
  const Info info = Image::open(bytes).info();
  EXPECT_EQ(info.format, Format::codestream);
  EXPECT_EQ(std::tuple(info.width, info.height, info.grid.x, info.grid.y),
            std::tuple(40, 30, 5, 7));
  EXPECT_EQ(std::tuple(info.tile_width, info.tile_height, info.tiles_across, info.tiles_down),
            std::tuple(16, 20, 3, 2));
  const ComponentInfo& last = info.components.at(3);
  EXPECT_EQ(std::tuple(last.width, last.height, last.precision, last.step_x, last.step_y),
            std::tuple(20, 10, 5, 2, 3));
  const CodingInfo& coding = info.coding;
  EXPECT_TRUE(last.is_signed && coding.reversible && coding.color_transform);
  EXPECT_EQ(std::tuple(coding.levels, coding.layers, coding.block_width, coding.block_height),
            std::tuple(1, 4, 32, 16));
  EXPECT_EQ(coding.block_style, style.flags);
  EXPECT_EQ(coding.progression, Progression::pcrl);
  EXPECT_EQ(info.comments, std::vector<std::string>{"Caf\xE9"});
}

TEST(Markers, InfoTellsTheCoder) {
  for (const auto& [coder, reported] :
       {std::pair(Coder::classic, BlockCoder::classic), std::pair(Coder::ht, BlockCoder::ht),
        std::pair(Coder::mixed, BlockCoder::mixed)}) {
    const Bytes bytes = Case({.coding = {{coder}}}).bytes();
    EXPECT_EQ(Image::open(bytes).info().coding.coder, reported);
  }
}

TEST(Markers, ALoneSubsampledComponentKeepsItsOwnSize) {
  const Case image({.area = {0, 0, 41, 57}, .components = {{.step_x = 2, .step_y = 2}}});
  const Bytes bytes = image.bytes();
  const Info info = Image::open(bytes).info();
  EXPECT_EQ(std::tuple(info.width, info.height, info.grid.width, info.grid.height),
            std::tuple(21, 29, 41, 57));
  EXPECT_TRUE(decodes_cleanly(bytes, image.pixels, {}));
}

TEST(Markers, PaddingAfterEocIsIgnored) {
  const Case image;
  for (const Bytes& padding : {u8(0), Bytes(100, 0xFF), comment("Afterword").bytes()}) {
    EXPECT_TRUE(decodes_cleanly(join({image.bytes(), padding}), image.pixels));
  }
}

TEST(Markers, StrayBytesBeforeEocDoNotBlockPixels) {
  for (const Bytes& stray : {u8(0), comment("Afterword").bytes()}) {
    Case image;
    image.stream.ending = join({stray, image.stream.ending});
    EXPECT_TRUE(decodes_leniently(image.bytes(), image.pixels));
  }
}

TEST(Markers, MissingEocIsALeniency) {
  Case image = split_tiles();
  image.stream.ending.clear();
  EXPECT_TRUE(decodes_leniently(image.bytes(), image.pixels));
}

TEST(Markers, TheLastTilePartMayHaveNoLength) {
  Case image = split_tiles();
  image.stream.parts.back().stated_length = 0;
  EXPECT_TRUE(round_trips(image));
  image.stream.ending.clear();
  EXPECT_TRUE(decodes_leniently(image.bytes(), image.pixels));
}

TEST(Markers, WrongTilePartCountIsALeniency) {
  for (const int count : {2, 4}) {
    Case image = split_tiles();
    for (TilePart& part : image.stream.parts) part.count = count;
    EXPECT_TRUE(decodes_leniently(image.bytes(), image.pixels)) << count;
  }
}

TEST(Markers, ATileWithNoCountEndsWithItsPackets) {
  Case image = split_tiles();
  for (TilePart& part : image.stream.parts) part.count = 0;
  EXPECT_TRUE(round_trips(image));
  image.stream.ending.clear();
  EXPECT_TRUE(decodes_leniently(image.bytes(), image.pixels));
}

TEST(Markers, InterleavedTilesDecodeInAnyOrderAndAgain) {
  Case image = split_tiles(true);
  for (TilePart& part : image.stream.parts) part.count = part.index == 2 ? 3 : 0;
  EXPECT_TRUE(round_trips(image));
  const Bytes bytes = image.bytes();
  const Image opened = Image::open(bytes);
  for (const uint32_t tile : {3, 0, 3, 2, 1, 0}) {
    EXPECT_TRUE(same(samples_of(decode_image(opened, {.tile = tile})),
                     {crop(image.pixels[0], image.settings.tile_areas()[tile])}));
  }
}

TEST(Markers, WrongTilePartIndexIsALeniency) {
  for (const Bytes& indices : {Bytes{0, 0, 0}, Bytes{1, 2, 3}}) {
    Case image = split_tiles();
    for (TilePart& part : image.stream.parts) part.index = indices[part.index];
    EXPECT_TRUE(decodes_leniently(image.bytes(), image.pixels));
  }
}

TEST(Markers, TilePartsOutOfOrderAreALeniency) {
  Case image = split_tiles();
  std::swap(image.stream.parts[1], image.stream.parts[2]);
  EXPECT_TRUE(decodes_leniently(image.bytes(), image.pixels));
}

TEST(Markers, EmptyTilePartsAreSkipped) {
  Case image;
  image.stream.parts[0].count = 2;
  image.stream.parts.push_back({.index = 1, .count = 2});
  EXPECT_TRUE(round_trips(image));

  // The same without the SOD marker.
  image.stream.parts.back().stated_length = 12;
  Bytes bytes = image.bytes();
  bytes.erase(bytes.end() - 4, bytes.end() - 2);
  EXPECT_TRUE(same(samples_of(decode_bytes(bytes)), image.pixels));
}

TEST(Markers, TwoCodsAreALeniency) {
  Case image;
  image.stream.header.push_back(Segment(image.segment(Marker::cod)));
  EXPECT_TRUE(decodes_leniently(image.bytes(), image.pixels));
}

TEST(Markers, PrecedenceDoesNotDependOnOrder) {
  Case image(
      {.first_tile = kQuarterTile,
       .components = {{8}, {11}, {5}},
       .coding = {.component_styles = {{1, {.levels = 4}}}},
       .tile_codings = {{1, {.style = {.levels = 1}, .component_styles = {{2, {.levels = 3}}}}},
                        {2, {.component_styles = {{0, {.block = {2, 2}}}}}}}});
  std::reverse(image.stream.header.begin() + 1, image.stream.header.end());
  for (TilePart& part : image.stream.parts) {
    part.header.push_back(comment("In a tile"));
    std::reverse(part.header.begin(), part.header.end());
  }
  EXPECT_TRUE(round_trips(image));
}

TEST(Markers, ProgressionChangesMayFollowInALaterTilePart) {
  const Coding coding{.volumes = {{.order = Order::rlcp, .resolution_end = 2}, {Order::lrcp}},
                      .layers = 2};
  Case image({.tile_codings = {{0, coding}}});
  TilePart& first = image.stream.parts[0];
  Bytes& changes = first.header.back().body;
  const TilePart second{0,
                        1,
                        2,
                        {{Marker::poc, Bytes(changes.begin() + 7, changes.end())}},
                        {first.packets.begin() + 4, first.packets.end()}};
  changes.resize(7);
  first.packets.resize(4);
  first.count = 2;
  image.stream.parts.push_back(second);
  EXPECT_TRUE(round_trips(image));
}

TEST(Markers, SopIsOptionalOnEachPacket) {
  Case image({.coding = {.sop = true}});
  image.stream.parts[0].packets[1].start.clear();
  EXPECT_TRUE(round_trips(image));
}

TEST(Markers, MissingEphIsALeniency) {
  Case image;
  image.segment(Marker::cod).body[0] |= 4;
  EXPECT_TRUE(decodes_leniently(image.bytes(), image.pixels));
}

TEST(Markers, WrongLengthHintsDoNotChangePixels) {
  Case image({.first_tile = kQuarterTile, .tlm = true, .plt = true});
  image.segment(Marker::tlm).body[7] ^= 1;
  image.stream.parts[2].header[0].body[1] ^= 1;
  EXPECT_TRUE(same(samples_of(decode_bytes(image.bytes())), image.pixels));
  const Samples third = crop(image.pixels[0], image.settings.tile_areas()[2]);
  EXPECT_TRUE(same(samples_of(decode_bytes(image.bytes(), {.tile = 2})), {third}));
}

TEST(Markers, OneTileReadsLittleOfTheFile) {
  const Bytes bytes = Case({.area = {0, 0, 1024, 1024},
                            .first_tile = {0, 0, 128, 128},
                            .coding = {{Coder::ht}},
                            .tlm = true})
                          .bytes();
  std::atomic<uint64_t> total = 0;
  const auto counting_reader = [&](uint64_t offset, std::span<uint8_t> out) {
    total += out.size();
    reader_of(bytes)(offset, out);
  };
  decode_image(Image::open(callback_source(bytes.size(), counting_reader)), {.tile = 40});
  EXPECT_LT(total, bytes.size() / 4);
}

}  // namespace
}  // namespace wavelane::test
