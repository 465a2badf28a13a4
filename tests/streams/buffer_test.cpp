// Samples reach every type and layout of buffer unscaled, and nothing else is written.
#include <algorithm>

#include "streams/support.hpp"

namespace wavelane::test {
namespace {

enum class Arrangement { planar, interleaved, padded, bottom_up };

// A caller's buffer, with guard bytes in every place that is not a sample.
class GuardedBuffer {
 public:
  GuardedBuffer(const Shape& shape, SampleType type, Arrangement arrangement) {
    const ptrdiff_t size = size_of(type);
    const ptrdiff_t count = shape.channels.size();
    ptrdiff_t width = 0;
    ptrdiff_t height = 0;
    for (const Channel& channel : shape.channels) {
      width = std::max<ptrdiff_t>(width, channel.width);
      height = std::max<ptrdiff_t>(height, channel.height);
    }
    const bool planar = arrangement == Arrangement::planar;
    const bool padded = arrangement == Arrangement::padded;
    const ptrdiff_t sample_stride = size * (planar ? 1 : count + padded);
    const ptrdiff_t row_stride = sample_stride * width + (padded ? 3 * size : 0);
    const ptrdiff_t channel_stride = planar ? row_stride * height + size : size;
    bytes_.assign(2 * kMargin + count * channel_stride + height * row_stride, kGuard);

    std::byte* start = bytes_.data() + kMargin;
    for (const Channel& channel : shape.channels) {
      Plane plane{start, type, channel.width, channel.height, sample_stride, row_stride};
      if (arrangement == Arrangement::bottom_up) {
        plane.data = plane.at(0, height - 1);
        plane.row_stride = -row_stride;
      }
      view.planes.push_back(plane);
      start += channel_stride;
    }
  }

  // Overwrites the samples.
  bool guards_are_intact() {
    for (const Plane& plane : view.planes) {
      Area{0, 0, plane.width, plane.height}.for_each(
          [&](int64_t x, int64_t y) { std::fill_n(plane.at(x, y), size_of(plane.type), kGuard); });
    }
    return bytes_ == std::vector(bytes_.size(), kGuard);
  }

  ImageView view;

 private:
  static constexpr ptrdiff_t kMargin = 256;
  static constexpr std::byte kGuard{0xA5};

  std::vector<std::byte> bytes_;
};

bool holds(SampleType type, const Shape& shape) {
  return std::all_of(shape.channels.begin(), shape.channels.end(), [&](const Channel& channel) {
    if (type == SampleType::f32) return channel.precision <= 24;
    if (channel.is_signed && !is_signed(type)) return false;
    const size_t bits = channel.precision + (is_signed(type) && !channel.is_signed);
    return bits <= 8 * size_of(type);
  });
}

TEST(Buffer, EveryTypeAndArrangement) {
  for_random_cases(9000, 150, [](const Case& image, Random& random) {
    const Bytes bytes = image.bytes();
    const DecodeOptions options{.color = random.one_in(2) ? Color::raw : Color::picture};
    const Picture whole = decode_bytes(bytes, options);
    for (int index = 0; index <= int(SampleType::f32); ++index) {
      const auto type = SampleType(index);
      const auto arrangement = Arrangement(random.between(0, 3));
      SCOPED_TRACE(testing::Message() << name(type) << ", arrangement " << int(arrangement));
      GuardedBuffer buffer(whole.shape(), type, arrangement);
      const auto fill = [&] { decode_bytes(bytes, options, buffer.view); };
      if (holds(type, whole.shape())) {
        fill();
        EXPECT_TRUE(same(samples_of(buffer.view), samples_of(whole)));
      } else {
        EXPECT_TRUE(throws(ErrorKind::invalid, fill));
      }
      EXPECT_TRUE(buffer.guards_are_intact());
    }
  });
}

TEST(Buffer, EveryWidthOfCommonPictures) {
  for (const int channels : {1, 3, 4}) {
    for (int width = 1; width <= 140; ++width) {
      const Case image({.area = {0, 0, width, 2},
                        .components = std::vector(channels, Component{width % 2 ? 8 : 12}),
                        .coding = {.style = {Coder::ht, 1}, .color_transform = channels > 1}});
      const Bytes bytes = image.bytes();
      const Shape shape = Image::open(bytes).shape();
      GuardedBuffer buffer(shape, shape.sample_type, Arrangement::interleaved);
      decode_bytes(bytes, {}, buffer.view);
      ASSERT_TRUE(same(samples_of(buffer.view), image.pixels)) << channels << " x " << width;
      ASSERT_TRUE(buffer.guards_are_intact()) << channels << " x " << width;
    }
  }
}

TEST(Buffer, FloatsHoldRoundedValues) {
  const Bytes bytes = Case({.coding = {{.quantization = Quantization::derived}}}).bytes();
  const Picture floats = decode_bytes(bytes, {.sample_type = SampleType::f32});
  const Samples integers = samples_of(decode_bytes(bytes)).at(0);
  integers.area.for_each([&](int64_t x, int64_t y) {
    ASSERT_EQ(floats.view().planes[0].value(x, y), integers.at(x, y));
  });
}

TEST(Buffer, LossyOvershootSaturates) {
  const Settings settings{
      .coding = {{.quantization = Quantization::expounded, .fraction_bits = -3}}};
  const auto stripes = [](int64_t x, int64_t y) { return (x + y) / 5 % 2 * 255; };
  const Case image(settings, {make_grid<int64_t>(settings.area, stripes)});
  EXPECT_TRUE(decodes_cleanly(image.bytes(), image.pixels, {}, 40));
  EXPECT_TRUE(decodes_cleanly(image.bytes(), samples_of(decode_bytes(image.bytes())),
                              {.sample_type = SampleType::i32}));
}

TEST(Buffer, PicturesArePackedInTheLayoutAsked) {
  const Case image({.components = kThreeComponents});
  for (const Layout layout : {Layout::interleaved, Layout::planar}) {
    const Picture picture = decode_bytes(image.bytes(), {.layout = layout});
    const Plane& green = picture.view().planes.at(1);
    EXPECT_EQ(picture.bytes().size(), 32U * 24 * 3);
    EXPECT_EQ(green.sample_stride, layout == Layout::planar ? 1 : 3);
    EXPECT_EQ(green.at(0, 0) - picture.bytes().data(), layout == Layout::planar ? 32 * 24 : 1);
    EXPECT_TRUE(same(samples_of(picture), image.pixels));
  }
}

TEST(Buffer, UnsignedSamplesStayUnsigned) {
  const Case image({.components = {{13}}});
  const Shape shape = decode_bytes(image.bytes()).shape();
  EXPECT_FALSE(shape.channels.at(0).is_signed);
  EXPECT_EQ(shape.sample_type, SampleType::u16);
  EXPECT_TRUE(decodes_cleanly(image.bytes(), image.pixels, {.sample_type = SampleType::i16}));
}

TEST(Buffer, OddDepthsAreReportedAndNotRescaled) {
  for (const int precision : {1, 14, 15}) {
    const Case image({.components = {{precision}}});
    EXPECT_EQ(decode_bytes(image.bytes()).shape().channels.at(0).precision, precision);
    EXPECT_TRUE(decodes_cleanly(image.bytes(), image.pixels, {}));
  }
}

TEST(Buffer, TheCallerMayPickAWiderType) {
  const Case image;
  const Picture picture = decode_bytes(image.bytes(), {.sample_type = SampleType::u16});
  EXPECT_EQ(picture.bytes().size(), 32U * 24 * 2);
  EXPECT_TRUE(same(samples_of(picture), image.pixels));
}

TEST(Buffer, MixedDepthsWidenToACommonType) {
  const std::pair<std::vector<Component>, SampleType> mixes[] = {
      {{{8}, {7}}, SampleType::u8},         {{{8, true}, {7}}, SampleType::i8},
      {{{8, true}, {8}}, SampleType::i16},  {{{1}, {16}}, SampleType::u16},
      {{{4, true}, {16}}, SampleType::i32}, {{{8}, {32}}, SampleType::u32},
      {{{2, true}, {32}}, SampleType::i64}, {{{33}, {1}}, SampleType::u64}};
  for (const auto& [components, type] : mixes) {
    const Case image({.components = components});
    const Picture picture = decode_bytes(image.bytes());
    EXPECT_EQ(picture.shape().sample_type, type);
    EXPECT_EQ(picture.shape().channels.at(1).precision, components[1].precision);
    EXPECT_TRUE(same(samples_of(picture), image.pixels));
  }
}

TEST(Buffer, WrongBuffersAreRefused) {
  const Bytes bytes = Case({.components = {{12}, {12}}}).bytes();
  const auto refuses = [&](void (*spoil)(std::vector<Plane>&)) {
    GuardedBuffer buffer(Image::open(bytes).shape(), SampleType::u16, Arrangement::padded);
    spoil(buffer.view.planes);
    return throws(ErrorKind::invalid, [&] { decode_bytes(bytes, {}, buffer.view); });
  };
  EXPECT_TRUE(refuses([](auto& planes) { planes.clear(); }));
  EXPECT_TRUE(refuses([](auto& planes) { planes.pop_back(); }));
  EXPECT_TRUE(refuses([](auto& planes) { planes.push_back(planes[0]); }));
  EXPECT_TRUE(refuses([](auto& planes) { --planes[1].width; }));
  EXPECT_TRUE(refuses([](auto& planes) { ++planes[1].height; }));
  EXPECT_TRUE(refuses([](auto& planes) { planes[1].type = SampleType::u8; }));
  EXPECT_TRUE(refuses([](auto& planes) { planes[1].data = nullptr; }));
  EXPECT_TRUE(refuses([](auto& planes) { planes[1].data = planes[1].at(0, 0) + 1; }));
  EXPECT_TRUE(refuses([](auto& planes) { --planes[1].sample_stride; }));
  EXPECT_TRUE(refuses([](auto& planes) { --planes[1].row_stride; }));
}

}  // namespace
}  // namespace wavelane::test
