// Each preset's constraints and the defaults, as the bytes show them.
#include "encode/markers.hpp"
#include "encode/peers.hpp"
#include "encode/validator.hpp"

namespace wavelane::test {
namespace {

using enum Markers::Code;

const std::pair kBlock32{32, 32};
const std::pair kBlock64{64, 64};

Input frame(Size size, Content content = Content::smooth, int precision = 12) {
  return Input(shape_of(size, 3, precision, ColorSpace::rgb), content);
}

Input gray(Size size, int precision = 8, Content content = Content::smooth) {
  return Input(shape_of(size, 1, precision, ColorSpace::gray), content);
}

// Also checks that OpenJPEG agrees with us on the file.
Markers markers_of(const Input& input, const EncodeOptions& options) {
  const Encoded file = input.encode(options);
  const Pixels ours = file.report.exact ? input.pixels : samples_of(decode_bytes(file.bytes, kRaw));
  EXPECT_TRUE(same(decode_with_openjpeg(file.bytes), ours, file.report.exact ? 0 : 2));
  return Markers(file.bytes);
}

void expect_video_frame(const Markers& markers, uint32_t levels) {
  Bytes precincts(levels + 1, 0x88);
  precincts[0] = 0x77;
  EXPECT_EQ(markers.levels(), levels);
  EXPECT_EQ(markers.precincts(), precincts);
  EXPECT_EQ(markers.layers(), 1);
  EXPECT_EQ(markers.tile_width(), markers.field(siz, 2, 4));
  EXPECT_TRUE(markers.has(tlm));
  EXPECT_FALSE(markers.has(rgn) || markers.has(ppm) || markers.has(ppt));
}

void expect_classic_frame(const Markers& markers, uint32_t levels, size_t parts) {
  expect_video_frame(markers, levels);
  EXPECT_EQ(markers.order(), kCprl);
  EXPECT_EQ(markers.block(), kBlock32);
  EXPECT_EQ(markers.style(), 0);
  EXPECT_EQ(markers.part_sizes.size(), parts);
}

TEST(Presets, Cinema2k) {
  for (const Content content : {Content::smooth, Content::checks, Content::flat}) {
    const Markers markers = markers_of(frame({256, 108}, content), {.preset = Preset::dci_2k});
    expect_classic_frame(markers, 5, 3);
    EXPECT_EQ(markers.rsiz(), 3);
    EXPECT_EQ(markers.guard_bits(), 1);
    EXPECT_TRUE(markers.has_color_transform());
    EXPECT_FALSE(markers.is_reversible() || markers.has(poc));
  }
}

TEST(Presets, Cinema4kPutsThe2kPartFirst) {
  const Markers markers = markers_of(frame({2100, 40}), {.preset = Preset::dci_4k});
  expect_classic_frame(markers, 6, 6);
  EXPECT_EQ(markers.rsiz(), 4);
  EXPECT_EQ(markers.guard_bits(), 2);
  EXPECT_EQ(markers.body(poc), Bytes({0, 0, 0, 1, 6, 3, kCprl, 6, 0, 0, 1, 7, 3, kCprl}));
}

TEST(Presets, CinemaCapsTheFrameAndEachComponent) {
  const Shape shape = shape_of({1024, 600}, 3, 12, ColorSpace::rgb);
  Pixels pixels = make_pixels(shape, Content::noise);
  EncodeOptions options{.preset = Preset::dci_2k, .frame_rate = 48};
  const size_t size = Input(shape, pixels).encode(options).bytes.size();
  EXPECT_LE(size, 651'041);
  EXPECT_GE(size, 651'041 * 0.99);

  // Grey noise is all in the first component.
  pixels[1] = pixels[2] = pixels[0];
  const Input input(shape, pixels);
  const uint32_t luma = Markers(input.encode(options).bytes).part_sizes.at(0);
  EXPECT_LE(luma, 520'833);
  EXPECT_GE(luma, 520'833 * 0.99);

  options.quality = 100;
  EXPECT_LE(Markers(input.encode(options).bytes).part_sizes.at(0), 520'833);
}

TEST(Presets, ImfSignalsItsProfileAndLevels) {
  struct Row {
    Size size;
    EncodeOptions options;
    uint32_t rsiz;
    uint32_t levels;
  };
  const auto bytes = [](double count, double frame_rate) {
    return EncodeOptions{.frame_rate = frame_rate, .targets = {count}, .unit = Unit::bytes};
  };
  for (auto [size, options, rsiz, levels] :
       std::vector<Row>{{{1920, 8}, {}, 0x0701, 4},
                        {{3840, 8}, {}, 0x0801, 5},
                        {{1920, 8}, bytes(1'041'666, 24), 0x0411, 5},
                        {{1920, 8}, bytes(1'041'667, 24), 0x0424, 5},
                        {{8, 1557}, {.quality = 80}, 0x0511, 6},
                        {{4097, 8}, bytes(20'000, 1000), 0x0612, 7}}) {
    options.preset = Preset::imf;
    const Markers markers = markers_of(frame(size, Content::smooth, 10), options);
    expect_classic_frame(markers, levels, 3);
    EXPECT_EQ(markers.rsiz(), rsiz);
    EXPECT_EQ(markers.is_reversible(), rsiz >= 0x0700);
    EXPECT_FALSE(markers.has(poc));
  }
}

TEST(Presets, ImfHtBoundsItsMagnitudes) {
  for (const Content content : {Content::smooth, Content::checks, Content::extremes}) {
    for (const bool lossy : {false, true}) {
      EncodeOptions options{.preset = Preset::imf_ht};
      if (lossy) options.targets = {1.5};
      const Markers markers = markers_of(frame({200, 100}, content), options);
      expect_video_frame(markers, 5);
      EXPECT_EQ(markers.rsiz(), 0x4000);
      EXPECT_EQ(markers.order(), kRpcl);
      EXPECT_EQ(markers.style(), 0x40);
      EXPECT_EQ(markers.field(cap, 0, 4), 0x20000);
      const uint32_t capabilities = markers.field(cap, 4, 2);
      EXPECT_EQ(capabilities & ~31U, lossy ? 0x20 : 0);
      EXPECT_LE((capabilities & 31) + 8, lossy ? 14 : 16);
    }
  }
}

TEST(Presets, Ndnp) {
  const Input input = gray({1100, 500});
  const Markers markers = markers_of(input, {.preset = Preset::ndnp});
  EXPECT_EQ(markers.layers(), 25);
  EXPECT_EQ(markers.levels(), 6);
  EXPECT_EQ(markers.order(), kRlcp);
  EXPECT_EQ(markers.tile_width(), 1024);
  EXPECT_EQ(markers.block(), kBlock64);
  EXPECT_EQ(markers.style(), 1);
  EXPECT_TRUE(markers.precincts().empty());
  EXPECT_FALSE(markers.is_reversible());
  EXPECT_NEAR(markers.part_sizes.at(0) + markers.part_sizes.at(1), 1100 * 500 / 8., 1000);
}

TEST(Presets, Archives) {
  const Input input = frame({1025, 200}, Content::smooth, 8);
  for (const bool master : {true, false}) {
    const EncodeOptions options{.preset = master ? Preset::archive_master : Preset::archive_access};
    const Markers markers = markers_of(input, options);
    EXPECT_EQ(markers.layers(), master ? 11 : 8);
    EXPECT_EQ(markers.is_reversible(), master);
    EXPECT_EQ(markers.order(), kRpcl);
    EXPECT_EQ(markers.tile_width(), 1024);
    EXPECT_EQ(markers.precincts(), Bytes({0x77, 0x77, 0x77, 0x77, 0x88, 0x88}));
    EXPECT_EQ(markers.style(), 0x20);
    EXPECT_TRUE(markers.has_sop() && markers.has_eph());
  }
  EXPECT_NEAR(input.encode({.preset = Preset::archive_access}).bytes.size(), 30'600, 150);
}

TEST(Presets, IiifYieldsToTheCaller) {
  const Input input = gray({600, 100});
  const Markers markers = markers_of(input, {.preset = Preset::iiif});
  EXPECT_EQ(markers.order(), kRpcl);
  EXPECT_EQ(markers.tile_width(), 512);
  EXPECT_EQ(markers.part_sizes.size(), 2 * 7);
  EXPECT_TRUE(markers.has(tlm) && markers.has(plt) && markers.is_reversible());
  const Markers own = markers_of(input, {.preset = Preset::iiif, .ht = true, .levels = 3});
  EXPECT_EQ(own.style(), 0x40);
  EXPECT_EQ(own.part_sizes.size(), 2 * 4);
}

TEST(Presets, DicomReachesAThumbnail) {
  const Markers markers = markers_of(gray({2049, 70}, 16), {.preset = Preset::dicom_ht_rpcl});
  EXPECT_EQ(markers.levels(), 6);
  EXPECT_EQ(markers.part_sizes.size(), 7);
  EXPECT_EQ(markers.order(), kRpcl);
  EXPECT_EQ(markers.style(), 0x40);
  EXPECT_TRUE(markers.has(tlm) && markers.is_reversible());
}

TEST(Presets, Sentinel2) {
  const Markers markers = markers_of(gray({1030, 20}, 15), {.preset = Preset::sentinel2});
  EXPECT_EQ(markers.precincts(), Bytes(5, 0x88));
  EXPECT_EQ(markers.tile_width(), 1024);
  EXPECT_TRUE(markers.has(tlm) && markers.has(plt) && markers.is_reversible());
}

// A recipe's lowest layers may be smaller than a small picture's headers.
TEST(Presets, JpylyzerFindsEachValid) {
  if (!has_jpylyzer()) return skip_without("jpylyzer");
  const Input color = frame({300, 200});
  const Input page = gray({300, 200});
  std::vector<Bytes> files;
  for (int number = 0; number <= int(Preset::sentinel2); ++number) {
    const auto preset = Preset(number);
    files.push_back((preset == Preset::ndnp ? page : color).encode({.preset = preset}).bytes);
    const bool bare =
        (preset >= Preset::dci_2k && preset <= Preset::imf_ht) || preset == Preset::dicom_ht_rpcl;
    EXPECT_EQ(files.back()[0] == 0xFF, bare) << name(preset);
  }
  EXPECT_TRUE(are_valid(files));
}

TEST(Defaults, SpendNothingOnASmallPicture) {
  const Input input = frame({300, 200});
  const Markers markers = markers_of(input, {});
  EXPECT_EQ(markers.levels(), 5);
  EXPECT_EQ(markers.block(), kBlock64);
  EXPECT_EQ(markers.style(), 0);
  EXPECT_TRUE(markers.is_reversible() && markers.has_color_transform());
  EXPECT_TRUE(markers.precincts().empty());
  EXPECT_FALSE(markers.has(tlm) || markers.has(plt) || markers.has(com));
  EXPECT_FALSE(markers_of(input, {.targets = {10}}).is_reversible());
  EXPECT_TRUE(markers_of(input, {.targets = {10}, .lossless = true}).is_reversible());
  EXPECT_EQ(markers_of(gray({7, 7}), {}).levels(), 0);
  EXPECT_EQ(markers_of(gray({40000, 2}), {}).levels(), 8);
}

TEST(Defaults, TransformOnlyColoursThatGainFromIt) {
  for (const ColorSpace space : {ColorSpace::ycc, ColorSpace::lab, ColorSpace::cmyk}) {
    EXPECT_FALSE(markers_of(Input(shape_of({8, 8}, 4, 8, space)), {}).has_color_transform());
  }
}

TEST(Defaults, GiveALargePictureCheapRandomAccess) {
  const Input input = gray({2100, 2000});
  const Encoded plain =
      input.encode({.ht = true, .precincts = {{32768, 32768}}, .packets = {.plt = false}});
  const Encoded file = input.encode({.ht = true});
  const Markers markers(file.bytes);
  EXPECT_EQ(markers.order(), kRpcl);
  EXPECT_EQ(markers.precincts(), Bytes(6, 0x88));
  EXPECT_TRUE(markers.has(plt));
  EXPECT_LE(file.bytes.size(), plain.bytes.size() * 1.002);
}

}  // namespace
}  // namespace wavelane::test
