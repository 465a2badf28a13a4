// What a shape and its metadata say comes back from the file, or the report says what is lost.
#include <lcms2.h>

#include "container/box_writer.hpp"
#include "encode/peers.hpp"
#include "encode/validator.hpp"

namespace wavelane::test {
namespace {

constexpr Size kSize{10, 6};
constexpr double kInch = 0.0254;

Bytes bytes_of(cmsHPROFILE profile) {
  cmsUInt32Number size = 0;
  cmsSaveProfileToMem(profile, nullptr, &size);
  Bytes bytes(size);
  cmsSaveProfileToMem(profile, bytes.data(), &size);
  cmsCloseProfile(profile);
  return bytes;
}

Bytes rgb_profile(cmsProfileClassSignature device = cmsSigDisplayClass) {
  cmsHPROFILE profile = cmsCreate_sRGBProfile();
  cmsSetDeviceClass(profile, device);
  return bytes_of(profile);
}

Bytes gray_profile() {
  cmsToneCurve* curve = cmsBuildGamma(nullptr, 1.8);
  cmsHPROFILE profile = cmsCreateGrayProfile(cmsD50_xyY(), curve);
  cmsFreeToneCurve(curve);
  return bytes_of(profile);
}

Shape in_space(ColorSpace space, size_t count, Bytes profile = {}) {
  Shape shape = shape_of(kSize, count, 8, space);
  shape.icc_profile = std::move(profile);
  return shape;
}

Shape with_role(Shape shape, size_t channel, Role role) {
  shape.channels[channel].role = role;
  return shape;
}

Shape with_half_chroma(ColorSpace space) {
  Shape shape = in_space(space, 3);
  for (const int c : {1, 2}) shape.channels[c].width /= 2;
  return shape;
}

Shape mixed_depths() {
  Shape shape = with_role(in_space(ColorSpace::rgb, 5), 3, Role::alpha);
  shape.channels[3].precision = 1;
  shape.channels[4].is_signed = true;
  shape.sample_type = SampleType::i16;
  return shape;
}

std::vector<Shape> ordinary_shapes() {
  return {in_space(ColorSpace::gray, 1),
          in_space(ColorSpace::rgb, 3),
          in_space(ColorSpace::gray, 3),
          in_space(ColorSpace::unknown, 7),
          with_role(in_space(ColorSpace::gray, 2), 1, Role::alpha),
          with_role(in_space(ColorSpace::rgb, 4), 3, Role::premultiplied_alpha),
          mixed_depths(),
          in_space(ColorSpace::rgb, 3, rgb_profile()),
          in_space(ColorSpace::gray, 1, gray_profile())};
}

void expect_comes_back(const Shape& shape, bool ht, Format format) {
  const Input input(shape);
  const Encoded file = input.encode({.ht = ht});
  EXPECT_TRUE(file.report.warnings.empty());
  EXPECT_TRUE(decodes_cleanly(file.bytes, input.pixels, {}));
  EXPECT_TRUE(same(decode_with_openjpeg(file.bytes), input.pixels));
  const Image image = Image::open(file.bytes);
  const Shape back = image.shape();
  EXPECT_EQ(image.info().format, format);
  EXPECT_EQ(back.color_space, shape.color_space);
  EXPECT_EQ(back.icc_profile, shape.icc_profile);
  EXPECT_EQ(back.lab.range, shape.lab.range);
  EXPECT_EQ(back.lab.offset, shape.lab.offset);
  EXPECT_EQ(back.lab.illuminant, shape.lab.illuminant);
  for (size_t c = 0; c < shape.channels.size(); ++c) {
    EXPECT_EQ(back.channels.at(c).role, shape.channels[c].role);
    EXPECT_EQ(back.channels.at(c).precision, shape.channels[c].precision);
    EXPECT_EQ(back.channels.at(c).is_signed, shape.channels[c].is_signed);
  }
}

TEST(Boxes, OrdinaryShapesComeBackFromJp2AndJph) {
  for (const Shape& shape : ordinary_shapes()) {
    expect_comes_back(shape, false, Format::jp2);
    expect_comes_back(shape, true, Format::jph);
  }
}

TEST(Boxes, OtherColoursMakeAJpxFile) {
  Shape lab = in_space(ColorSpace::lab, 3);
  lab.lab = {{100, 255, 255}, {0, 128, 128}, 0x00443635};
  for (const bool ht : {false, true}) {
    expect_comes_back(lab, ht, Format::jpx);
    expect_comes_back(with_role(in_space(ColorSpace::cmyk, 5), 4, Role::alpha), ht, Format::jpx);
    expect_comes_back(in_space(ColorSpace::rgb, 3, rgb_profile(cmsSigOutputClass)), ht,
                      ht ? Format::jph : Format::jpx);
  }
}

TEST(Boxes, JpylyzerFindsOrdinaryFilesValid) {
  if (!has_jpylyzer()) return skip_without("jpylyzer");
  std::vector<Shape> shapes = ordinary_shapes();
  shapes.push_back(with_half_chroma(ColorSpace::ycc));
  std::vector<Bytes> files;
  for (Shape& shape : shapes) {
    shape.density = {300 / kInch, 300 / kInch};
    for (const bool ht : {false, true}) {
      files.push_back(Input(shape).encode({.ht = ht, .metadata = {{"<a/>"}, {{{1}, {2}}}}}).bytes);
    }
  }
  EXPECT_TRUE(are_valid(files));
}

TEST(Boxes, OnlyYccIsConverted) {
  for (const ColorSpace space : {ColorSpace::rgb, ColorSpace::gray, ColorSpace::unknown}) {
    const Input input(with_half_chroma(space));
    Pixels expected = input.pixels;
    for (const int c : {1, 2}) expected[c] = upsample(expected[c], 2, 1, expected[0].area);
    EXPECT_TRUE(decodes_cleanly(input.encode().bytes, expected, {}));
  }
  const Encoded file = Input(with_half_chroma(ColorSpace::ycc)).encode();
  EXPECT_EQ(Image::open(file.bytes).info().color_space, ColorSpace::ycc);
}

TEST(Boxes, DensityComesBack) {
  const auto back = [](Density density, const EncodeOptions& options = {}) {
    Shape shape = in_space(ColorSpace::gray, 1);
    shape.density = density;
    const Encoded file = Input(shape).encode(options);
    return Image::open(file.bytes).shape().density.value_or(Density{});
  };
  for (const double dots : {1, 72, 96, 300, 400, 601, 1200, 9600}) {
    const Density density = back({dots / kInch, 2 * dots / kInch}, {.subsampling = {{2, 3}}});
    EXPECT_NEAR(density.x * kInch, dots, dots * 1e-12);
    EXPECT_NEAR(density.y * kInch, 2 * dots, dots * 1e-12);
  }
  for (double value = 1.2345e-30; value < 1e30; value *= 77.7) {
    EXPECT_NEAR(back({value, 1}).x, value, value * 1e-6);
  }
}

TEST(Boxes, MetadataComesBackByteForByte) {
  const Metadata metadata{{"<a>1</a>", std::string("\0<", 2)}, {{{1, 2, 3}, {4, 0, 5}}, {{9}, {}}}};
  const Encoded file = Input(in_space(ColorSpace::rgb, 3)).encode({.metadata = metadata});
  const Info info = Image::open(file.bytes).info();
  EXPECT_EQ(info.xml, metadata.xml);
  ASSERT_EQ(info.uuids.size(), 2);
  for (const int i : {0, 1}) {
    EXPECT_EQ(info.uuids[i].id, metadata.uuids[i].id);
    EXPECT_EQ(info.uuids[i].data, metadata.uuids[i].data);
  }
}

TEST(Boxes, WhatTheyCannotSayIsReported) {
  const auto warns = [](const Shape& shape, std::string_view words) {
    const Encoded file = Input(shape).encode();
    return has_warning(file, words) && Image::open(file.bytes).info().warnings.empty();
  };
  EXPECT_TRUE(warns(in_space(ColorSpace::gray, 1, rgb_profile()), "ICC profile is left out"));
  const Shape two_alphas = with_role(in_space(ColorSpace::gray, 3), 2, Role::alpha);
  EXPECT_TRUE(warns(two_alphas, "alpha channel before"));
  EXPECT_TRUE(warns(with_role(two_alphas, 1, Role::alpha), "one alpha channel"));
  for (const size_t size : {1, 39, 131, 140}) {
    Bytes cut = rgb_profile();
    cut.resize(size);
    EXPECT_TRUE(warns(in_space(ColorSpace::rgb, 3, cut), "malformed")) << size;
  }
}

TEST(Boxes, ACodestreamOfFourGibibytesHasALongHeader) {
  EXPECT_EQ(codestream_box_header(0xFFFFFFF7), Bytes({255, 255, 255, 255, 'j', 'p', '2', 'c'}));
  EXPECT_EQ(codestream_box_header(0xFFFFFFF8),
            Bytes({0, 0, 0, 1, 'j', 'p', '2', 'c', 0, 0, 0, 1, 0, 0, 0, 8}));
}

TEST(BareCodestream, ReportsEachThingThatItLoses) {
  Shape shape = with_role(in_space(ColorSpace::rgb, 5, rgb_profile()), 3, Role::alpha);
  shape.density = {1, 1};
  const Encoded file = Input(shape).encode({.boxed = false, .metadata = {{"<a/>"}, {{}}}});
  for (const char* loss : {"colour space", "ICC", "alpha", "resolution", "XML", "UUID"}) {
    EXPECT_TRUE(has_warning(file, loss)) << loss;
  }
  for (const Shape& plain : {in_space(ColorSpace::rgb, 3), with_half_chroma(ColorSpace::ycc)}) {
    EXPECT_TRUE(Input(plain).encode({.boxed = false}).report.warnings.empty());
  }
  EXPECT_TRUE(
      has_warning(Input(with_half_chroma(ColorSpace::unknown)).encode({.boxed = false}), "YCC"));
}

TEST(BareCodestream, IsRefusedIfItsColoursWouldBeWrong) {
  for (const Shape& shape :
       {in_space(ColorSpace::ycc, 3), in_space(ColorSpace::lab, 3), in_space(ColorSpace::cmyk, 4),
        in_space(ColorSpace::gray, 3), with_half_chroma(ColorSpace::rgb)}) {
    EXPECT_TRUE(throws(
        ErrorKind::invalid, [&] { Input(shape).encode({.boxed = false}); }, "shown as"));
  }
}

}  // namespace
}  // namespace wavelane::test
