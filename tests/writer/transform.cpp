// The forward transforms in `double`, which holds every reversible value exactly.
#include "writer/transform.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace wavelane::writer {
namespace {

using Reals = Grid<double>;

// G.1 to G.3.
std::vector<Reals> shift_and_decorrelate(const Settings& settings, const Pixels& pixels,
                                         const Area& tile, const Coding& coding) {
  std::vector<Reals> planes(pixels.size());
  for (size_t c = 0; c < planes.size(); ++c) {
    planes[c] = make_grid<double>(settings.component_area(tile, c), [&](int64_t x, int64_t y) {
      return pixels[c].at(x, y) - settings.components[c].middle();
    });
  }
  if (!coding.color_transform) return planes;
  const bool reversible = coding.style_of(0).reversible();
  for (size_t i = 0; i < planes[0].values.size(); ++i) {
    const double red = planes[0].values[i];
    const double green = planes[1].values[i];
    const double blue = planes[2].values[i];
    const double luma = 0.299 * red + 0.587 * green + 0.114 * blue;
    planes[0].values[i] = reversible ? std::floor((red + 2 * green + blue) / 4) : luma;
    planes[1].values[i] = reversible ? blue - green : (blue - luma) / 1.772;
    planes[2].values[i] = reversible ? red - green : (red - luma) / 1.402;
  }
  return planes;
}

// G.2.2.
void undo_rct(std::vector<Reals>& planes) {
  for (size_t i = 0; i < planes[0].values.size(); ++i) {
    const double blue_difference = planes[1].values[i];
    const double red_difference = planes[2].values[i];
    const double green = planes[0].values[i] - std::floor((blue_difference + red_difference) / 4);
    planes[0].values[i] = green + red_difference;
    planes[1].values[i] = green;
    planes[2].values[i] = green + blue_difference;
  }
}

// F.4.8, in place on the `count` values that lie `stride` apart and begin at coordinate `start`.
void analyze_line(double* line, int64_t stride, int64_t start, int64_t count, bool reversible) {
  if (count == 1) {
    if (start % 2 == 1) line[0] *= 2;
    return;
  }
  const auto lift = [&](int parity, auto change) {
    for (int64_t i = (start + parity) % 2; i < count; i += 2) {
      const double before = line[(i == 0 ? 1 : i - 1) * stride];
      const double after = line[(i + 1 == count ? i - 1 : i + 1) * stride];
      line[i * stride] += change(before + after);
    }
  };
  if (reversible) {
    lift(1, [](double sum) { return -std::floor(sum / 2); });
    lift(0, [](double sum) { return std::floor((sum + 2) / 4); });
    return;
  }
  constexpr double weights[4] = {-1.586134342059924, -0.052980118572961, 0.882911075530934,
                                 0.443506852043971};
  constexpr double scale = 1.230174104914001;
  for (int step = 0; step < 4; ++step) {
    lift(1 - step % 2, [&](double sum) { return weights[step] * sum; });
  }
  for (int64_t i = 0; i < count; ++i) line[i * stride] *= (start + i) % 2 == 1 ? scale : 1 / scale;
}

// F.4.2: one level, which leaves the four bands interleaved.
void analyze(Reals& plane, bool reversible) {
  const Area& area = plane.area;
  if (area.empty()) return;
  for (int64_t x = area.x0; x < area.x1; ++x) {
    analyze_line(&plane.at(x, area.y0), area.width(), area.y0, area.height(), reversible);
  }
  for (int64_t y = area.y0; y < area.y1; ++y) {
    analyze_line(&plane.at(area.x0, y), 1, area.x0, area.width(), reversible);
  }
}

Reals pick_band(const Reals& interleaved, int orientation) {
  const int dx = orientation % 2;
  const int dy = orientation / 2;
  return make_grid<double>(interleaved.area.moved(-dx, -dy).reduced(1), [&](int64_t x, int64_t y) {
    return interleaved.at(2 * x + dx, 2 * y + dy);
  });
}

int orientation_of(int band) { return band == 0 ? 0 : (band - 1) % 3 + 1; }
int resolution_of(int band) { return (band + 2) / 3; }
int gain_bits_of(int band) { return (orientation_of(band) + 1) / 2; }

std::vector<Band> decompose(Reals plane, const Style& style, const Component& component) {
  const std::vector<Step> steps = steps_of(style, component);
  std::vector<Band> bands(steps.size());
  const auto quantize = [&](int band, const Reals& reals) {
    const Step step = steps[band];
    const int range_bits = component.precision + gain_bits_of(band);
    const double size =
        style.reversible() ? 1 : std::ldexp(1 + step.mantissa / 2048.0, range_bits - step.exponent);
    const auto index = [&](int64_t x, int64_t y) { return reals.at(x, y) / size; };
    bands[band] = {orientation_of(band), resolution_of(band), step,
                   make_grid<int64_t>(reals.area, index)};
  };
  for (int resolution = style.levels; resolution > 0; --resolution) {
    analyze(plane, style.reversible());
    for (int orientation = 1; orientation <= 3; ++orientation) {
      quantize(3 * resolution - 3 + orientation, pick_band(plane, orientation));
    }
    plane = pick_band(plane, 0);
  }
  quantize(0, plane);
  return bands;
}

}  // namespace

std::vector<Step> steps_of(const Style& style, const Component& component) {
  std::vector<Step> steps(3 * style.levels + 1);
  for (int band = 0; band < int(steps.size()); ++band) {
    const int range_bits = component.precision + gain_bits_of(band);
    if (style.reversible()) {
      steps[band] = {std::min(range_bits, 31)};
    } else if (style.quantization == Quantization::expounded) {
      steps[band] = {range_bits + style.fraction_bits, (band + 1) * 731 % 2048};
    } else {  // Formula E-5.
      const int level = style.levels - std::max(resolution_of(band) - 1, 0);
      steps[band] = {component.precision + style.fraction_bits + level + 1, 731};
    }
  }
  return steps;
}

int most_planes(const Style& style, const Component& component, int guard_bits) {
  int exponent = 0;
  for (const Step step : steps_of(style, component)) exponent = std::max(exponent, step.exponent);
  return guard_bits + exponent - 1;
}

int roi_shift(const Style& style, const Component& component, int guard_bits) {
  return style.roi ? most_planes(style, component, guard_bits) : 0;
}

std::vector<Tile> transform(const Settings& settings, const Pixels& pixels) {
  std::vector<Tile> tiles;
  for (const Area& area : settings.tile_areas()) {
    Tile tile{area, &settings.coding_of(tiles.size())};
    for (const Reals& plane : shift_and_decorrelate(settings, pixels, area, *tile.coding)) {
      const int c = tile.components.size();
      tile.components.push_back(decompose(plane, tile.coding->style_of(c), settings.components[c]));
    }
    tiles.push_back(std::move(tile));
  }
  return tiles;
}

int guard_bits_needed(const std::vector<Tile>& tiles) {
  int needed = 0;
  for (const Tile& tile : tiles) {
    for (const std::vector<Band>& bands : tile.components) {
      for (const Band& band : bands) {
        uint64_t all_bits = 0;
        for (const int64_t value : band.coefficients.values) all_bits |= std::abs(value);
        needed = std::max(needed, int(std::bit_width(all_bits)) - band.step.exponent + 1);
      }
    }
  }
  return needed;
}

Pixels reduced_pixels(const Settings& settings, const Pixels& pixels, int reduce) {
  Pixels reduced;
  for (const Samples& samples : pixels) {
    reduced.push_back(make_grid<int64_t>(samples.area.reduced(reduce), [](auto...) { return 0; }));
  }
  int tile = 0;
  for (const Area& area : settings.tile_areas()) {
    const Coding& coding = settings.coding_of(tile++);
    std::vector<Reals> planes = shift_and_decorrelate(settings, pixels, area, coding);
    for (Reals& plane : planes) {
      for (int level = 0; level < reduce; ++level) {
        analyze(plane, true);
        plane = pick_band(plane, 0);
      }
    }
    if (coding.color_transform) undo_rct(planes);
    for (size_t c = 0; c < planes.size(); ++c) {
      const Component& component = settings.components[c];
      planes[c].area.for_each([&](int64_t x, int64_t y) {
        reduced[c].at(x, y) = std::clamp(int64_t(planes[c].at(x, y)) + component.middle(),
                                         component.lowest(), component.highest());
      });
    }
  }
  return reduced;
}

}  // namespace wavelane::writer
