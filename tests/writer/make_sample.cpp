// Draws the project's sample picture, a sunset over the sea, and writes it as a JP2 file.
//
//   wavelane_make_sample examples/sample.jp2
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <fstream>

#include "writer/boxes.hpp"
#include "writer/codestream.hpp"

using namespace wavelane::writer;

namespace {

using Rgb = std::array<double, 3>;

constexpr int kWidth = 768;
constexpr int kHeight = 512;
constexpr double kHorizon = 290;
constexpr double kSunX = 500;
constexpr double kSunY = 215;

Rgb blend(Rgb from, const Rgb& to, double share) {
  for (int c = 0; c < 3; ++c) from[c] += (to[c] - from[c]) * std::clamp(share, 0.0, 1.0);
  return from;
}

Rgb sky(double x, double y) {
  Rgb color = blend({28, 40, 98}, {214, 104, 128}, y / 190);
  color = blend(color, {255, 186, 112}, (y - 150) / 150);
  const double from_sun = std::hypot(x - kSunX, y - kSunY);
  color = blend(color, {255, 214, 150}, 0.9 * std::exp(-from_sun / 90));
  return blend(color, {255, 246, 214}, (46 - from_sun) / 2);
}

// Lanes of waves, each nearer, taller and darker than the one behind it.
Rgb scene(double x, double y) {
  constexpr int lanes = 7;
  Rgb color = sky(x, y);
  for (int lane = 0; lane < lanes; ++lane) {
    const double phase = x / (22 + 9 * lane) + 2.1 * lane;
    const double swell = std::sin(phase) + 0.35 * std::sin(2.3 * phase + lane);
    const double depth = y - (kHorizon + lane * (14 + 2.8 * lane) + (1 + 2 * lane) * swell);
    const Rgb water = blend({92, 104, 164}, {8, 38, 74}, lane / (lanes - 1.0));
    const double glitter = std::exp(-std::pow((x - kSunX) / (70 + 22 * lane), 2));
    const Rgb crest = blend({120, 176, 206}, {255, 208, 150}, glitter);
    color = blend(color, blend(water, crest, 0.8 * std::exp(-depth / (7 + 2 * lane))), depth / 1.5);
  }
  return color;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("usage: wavelane_make_sample OUT.jp2\n", stderr);
    return 2;
  }
  const Settings settings{
      .area = {0, 0, kWidth, kHeight},
      .components = {{}, {}, {}},
      .coding = {.style = {.levels = 5, .quantization = Quantization::derived, .fraction_bits = -1},
                 .color_transform = true},
      .comment = "Wavelane sample picture"};
  Pixels pixels(3);
  for (int c = 0; c < 3; ++c) {
    pixels[c] = make_grid<int64_t>(settings.area,
                                   [&](double x, double y) { return std::round(scene(x, y)[c]); });
  }
  const Bytes file =
      boxed(settings, color_box(Space::srgb), write_codestream(settings, pixels).bytes());
  std::ofstream out(argv[1], std::ios::binary);
  out.write(reinterpret_cast<const char*>(file.data()), file.size()).flush();
  return out ? 0 : 1;
}
