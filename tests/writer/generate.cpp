// Draws each setting, with the constraints that the standards put on them.
#include "writer/generate.hpp"

#include <algorithm>

#include "writer/blocks.hpp"

namespace wavelane::writer {
namespace {

void draw_geometry(Settings& settings, Random& random) {
  const auto origin = [&]() -> int64_t {
    if (random.one_in(12)) return random.between(0, 0xFFFFFF00);
    return random.one_in(2) ? 0 : random.between(0, 70);
  };
  Area& area = settings.area;
  area = {origin(), origin()};
  area.x1 = area.x0 + random.between(4, random.one_in(6) ? 150 : 50);
  area.y1 = area.y0 + random.between(4, random.one_in(6) ? 150 : 50);
  if (random.one_in(2)) return;

  const int64_t width = random.between(area.width() / 4 + 1, area.width());
  const int64_t height = random.between(area.height() / 4 + 1, area.height());
  settings.first_tile =
      Area{0, 0, width, height}.moved(area.x0 - random.between(0, std::min(area.x0, width - 1)),
                                      area.y0 - random.between(0, std::min(area.y0, height - 1)));
}

std::vector<Component> draw_components(Random& random, int most_bits) {
  const bool mixed_depths = random.one_in(3);
  const bool subsampled = random.one_in(3);
  std::vector<Component> components(random.between(1, 4));
  for (size_t c = 0; c < components.size(); ++c) {
    Component& component = components[c];
    component = components[0];
    if (c == 0 || mixed_depths) {
      component.precision = random.between(1, most_bits);
      component.is_signed = random.one_in(3);
    }
    if (subsampled) {
      component.step_x = random.between(1, 4);
      component.step_y = random.between(1, 4);
    }
  }
  return components;
}

// What all tiles of an image keep to.
struct Bounds {
  Wavelet wavelet;
  int least_levels;
  bool allows_roi;
};

Style draw_style(Random& random, const Bounds& bounds) {
  Style style;
  style.coder = random.one_in(5) ? Coder::mixed : Coder(random.between(0, 1));
  style.levels = random.between(bounds.least_levels, 5);
  style.block.x = random.between(2, random.one_in(4) ? 10 : 6);
  style.block.y = random.between(2, std::min(10, 12 - style.block.x));
  if (random.one_in(2)) style.flags = random.between(0, 63);
  if (style.coder == Coder::ht) style.flags &= kStyleCausal;
  if (style.coder == Coder::mixed) style.flags &= ~(kStyleBypass | kStyleTerminate);
  if (random.one_in(2)) {
    for (int resolution = 0; resolution <= style.levels; ++resolution) {
      const int least = random.one_in(6) ? std::min(resolution, 1) : 3;
      style.precincts.push_back({int(random.between(least, 6)), int(random.between(least, 6))});
    }
  }
  if (bounds.wavelet == Wavelet::irreversible) {
    style.quantization = random.one_in(2) ? Quantization::derived : Quantization::expounded;
  }
  style.roi = bounds.allows_roi && random.one_in(6);
  return style;
}

Order draw_order(Random& random) { return Order(random.between(0, 4)); }

std::vector<Volume> draw_volumes(Random& random, int components, int layers) {
  std::vector<Volume> volumes(random.between(1, 3));
  for (Volume& volume : volumes) {
    volume.order = draw_order(random);
    volume.first_resolution = random.between(0, 2);
    volume.resolution_end = volume.first_resolution + random.between(1, 4);
    volume.first_component = random.between(0, components - 1);
    volume.component_end = random.between(volume.first_component + 1, components);
    volume.layer_end = random.between(1, layers);
  }
  volumes.push_back({draw_order(random)});
  return volumes;
}

bool allows_color_transform(const std::vector<Component>& components) {
  const auto is_like_first = [&](const Component& component) {
    return component.precision == components[0].precision &&
           component.step_x == components[0].step_x && component.step_y == components[0].step_y;
  };
  return components.size() >= 3 && is_like_first(components[1]) && is_like_first(components[2]);
}

void draw_component_styles(Coding& coding, int components, Random& random, const Bounds& bounds) {
  for (int c = 0; c < components; ++c) {
    if (random.one_in(4)) coding.component_styles[c] = draw_style(random, bounds);
  }
}

Coding draw_coding(const Settings& settings, Random& random, const Bounds& bounds) {
  const int components = settings.components.size();
  Coding coding{draw_style(random, bounds)};
  draw_component_styles(coding, components, random, bounds);
  coding.order = draw_order(random);
  coding.layers = random.one_in(3) ? 1 : random.between(2, 6);
  if (random.one_in(4)) coding.volumes = draw_volumes(random, components, coding.layers);
  coding.color_transform = allows_color_transform(settings.components) && !random.one_in(4);
  coding.sop = random.one_in(3);
  coding.eph = random.one_in(3);
  return coding;
}

}  // namespace

Settings random_settings(Random& random, Wavelet wavelet) {
  const bool reversible = wavelet == Wavelet::reversible;
  const int most_bits = !reversible || random.one_in(2) ? 12 : random.one_in(2) ? 16 : 38;
  // ROI doubles the bit-planes, so only shallow samples leave room for it.
  const Bounds bounds{wavelet, int(random.between(0, 2)), reversible && most_bits == 12};

  Settings settings;
  draw_geometry(settings, random);
  settings.components = draw_components(random, most_bits);
  settings.coding = draw_coding(settings, random, bounds);
  for (int tile = settings.tile_areas().size(); tile-- > 0;) {
    if (!random.one_in(5)) continue;
    Coding coding = random.one_in(2) ? settings.coding : draw_coding(settings, random, bounds);
    draw_component_styles(coding, settings.components.size(), random, bounds);
    settings.tile_codings[tile] = coding;
  }
  settings.ht = {random.one_in(2), random.one_in(2), random.one_in(2)};
  settings.guard_bits = random.between(1, 3);
  settings.tile_parts = random.one_in(2) ? 1 : random.between(2, 4);
  settings.interleave_tiles = random.one_in(2);
  if (random.one_in(3)) settings.packet_headers = PacketHeaders(random.between(1, 2));
  settings.tlm = random.one_in(3);
  settings.plt = random.one_in(3);
  settings.crg = random.one_in(8);
  if (random.one_in(8)) settings.comment = "A comment";
  settings.seed = random.next();
  return settings;
}

Pixels random_pixels(const Settings& settings) {
  Random random(settings.seed);
  Pixels pixels;
  for (const Component& component : settings.components) {
    // The colour transform and the wavelet add less than five bits.
    const int64_t reach = int64_t{1} << std::min(component.precision - 1, 32);
    const int64_t low = component.middle() - reach;
    const int64_t high = component.middle() + reach - 1;
    const uint64_t layout = random.next();
    const auto sample = [&](int64_t x, int64_t y) {
      switch (Random(layout + x / 19 * 977 + y / 13).between(0, 4)) {
        case 0: return random.between(low, high);
        case 1: return random.one_in(2) ? low : high;
        case 2: return low + (3 * x + 5 * y + random.between(0, 2)) % (2 * reach);
        case 3: return random.one_in(20) ? random.between(low, high) : component.middle();
        default: return component.middle();
      }
    };
    const Area area = settings.component_area(settings.area, pixels.size());
    pixels.push_back(make_grid<int64_t>(area, sample));
  }
  return pixels;
}

}  // namespace wavelane::writer
