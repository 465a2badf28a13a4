// Makes pictures.
#include "encode/support.hpp"

#include <cstdlib>

namespace wavelane::test {
namespace {

Samples make_samples(const Channel& channel, size_t index, Content content, int square,
                     Random& random) {
  const int64_t span = (int64_t{1} << channel.precision) - 1;
  const int64_t lowest = channel.is_signed ? -(span + 1) / 2 : 0;
  const int64_t level = random.one_in(2) ? random.between(0, span) : span * random.between(0, 1);
  const auto above_lowest = [&](int64_t x, int64_t y) -> int64_t {
    switch (content) {
      case Content::noise: return random.between(0, span);
      case Content::extremes: return span * random.between(0, 1);
      case Content::checks: return span * ((x / square + y / square + int64_t(index)) % 2);
      case Content::flat: return level;
      case Content::smooth: break;
    }
    const int64_t wave = std::abs((3 * x + 2 * y + 20 * int64_t(index)) % 480 - 240);
    return span * wave / 256 + random.between(0, span / 16);
  };
  return make_grid<int64_t>({0, 0, channel.width, channel.height},
                            [&](int64_t x, int64_t y) { return lowest + above_lowest(x, y); });
}

}  // namespace

Shape shape_of(Size size, size_t count, int precision, ColorSpace space) {
  const size_t colors = space == ColorSpace::unknown ? 0
                        : space == ColorSpace::gray  ? 1
                        : space == ColorSpace::cmyk  ? 4
                                                     : 3;
  Shape shape{.sample_type = integer_type(precision, false), .color_space = space};
  for (size_t c = 0; c < count; ++c) {
    shape.channels.push_back(
        {size.width, size.height, precision, false, c < colors ? Role::color : Role::other});
  }
  return shape;
}

Pixels make_pixels(const Shape& shape, Content content, uint64_t seed) {
  Random random(seed);
  const int square = 1 << random.between(0, 3);
  Pixels pixels;
  for (const Channel& channel : shape.channels) {
    pixels.push_back(make_samples(channel, pixels.size(), content, square, random));
  }
  return pixels;
}

Input::Input(Shape described, Pixels values, Layout layout)
    : shape(std::move(described)),
      pixels(std::move(values)),
      buffer(shape, layout),
      view(buffer.view()) {
  for (size_t c = 0; c < pixels.size(); ++c) {
    const Plane& plane = view.planes[c];
    visit(plane.type, [&]<class T>(T) {
      pixels[c].area.for_each([&](int64_t x, int64_t y) {
        *reinterpret_cast<T*>(plane.at(x, y)) = T(pixels[c].at(x, y));
      });
    });
  }
}

bool has_warning(const Encoded& file, std::string_view words) {
  return std::ranges::any_of(file.report.warnings, [&](const Warning& warning) {
    return warning.message.find(words) != std::string::npos;
  });
}

void skip_without(std::string_view peer) {
  if (std::getenv("WAVELANE_REQUIRE_PEERS") != nullptr) FAIL() << peer << " is required";
  GTEST_SKIP() << "no " << peer;
}

}  // namespace wavelane::test
