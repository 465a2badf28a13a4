// Writes each header as its differences from what it inherits.
#include "writer/headers.hpp"

#include <algorithm>

#include "writer/transform.hpp"

namespace wavelane::writer {
namespace {

// What a pair of markers such as COD and COC says.
struct Choice {
  Bytes for_all;    // The body of the first marker.
  Bytes component;  // The body of the second that would say the same, after its component index.
  std::vector<Bytes> components;  // That body for each component.
};

Bytes component_index(const Settings& settings, int component) {
  return big_endian(component, settings.components.size() > 256 ? 2 : 1);
}

// Scoc and SPcoc.
Bytes style_bytes(const Style& style) {
  const int coder = style.coder == Coder::classic ? 0 : style.coder == Coder::ht ? 0x40 : 0xC0;
  Bytes bytes = join({u8(!style.precincts.empty()), u8(style.levels), u8(style.block.x - 2),
                      u8(style.block.y - 2), u8(style.flags | coder), u8(style.reversible())});
  for (const Exponents size : style.precincts) bytes.push_back(size.y << 4 | size.x);
  return bytes;
}

Choice styles(const Settings& settings, const Coding& coding) {
  const Bytes style = style_bytes(coding.style);
  Choice choice{
      join({u8(style[0] | coding.sop << 1 | coding.eph << 2), u8(int(coding.order)),
            u16(coding.layers), u8(coding.color_transform), Bytes(style.begin() + 1, style.end())}),
      style};
  for (size_t c = 0; c < settings.components.size(); ++c) {
    choice.components.push_back(style_bytes(coding.style_of(c)));
  }
  return choice;
}

// Sqcd and SPqcd.
Bytes quantization_bytes(const Style& style, const Component& component, int guard_bits) {
  Bytes bytes = u8(guard_bits << 5 | int(style.quantization));
  for (const Step step : steps_of(style, component)) {
    append(bytes,
           style.reversible() ? u8(step.exponent << 3) : u16(step.exponent << 11 | step.mantissa));
    if (style.quantization == Quantization::derived) break;
  }
  return bytes;
}

Choice quantizations(const Settings& settings, const Coding& coding) {
  const Bytes common =
      quantization_bytes(coding.style, settings.components[0], settings.guard_bits);
  Choice choice{common, common};
  for (size_t c = 0; c < settings.components.size(); ++c) {
    choice.components.push_back(
        quantization_bytes(coding.style_of(c), settings.components[c], settings.guard_bits));
  }
  return choice;
}

// RGN has no form for all components.
Choice roi_shifts(const Settings& settings, const Coding& coding) {
  Choice choice{{}, u16(0)};
  for (size_t c = 0; c < settings.components.size(); ++c) {
    choice.components.push_back(
        u16(roi_shift(coding.style_of(c), settings.components[c], settings.guard_bits)));
  }
  return choice;
}

Segment progression_changes(const Settings& settings, const Coding& coding) {
  const int components = settings.components.size();
  Segment segment{Marker::poc};
  for (const Volume& volume : coding.volumes) {
    append(segment.body,
           join({u8(volume.first_resolution), component_index(settings, volume.first_component),
                 u16(volume.layer_end), u8(volume.resolution_end),
                 component_index(settings, std::min(volume.component_end, components)),
                 u8(int(volume.order))}));
  }
  return segment;
}

// `parent` is the main header's coding, or null for the main header itself.
Header coding_segments(const Settings& settings, const Coding& coding, const Coding* parent) {
  Header header;
  const auto add = [&](auto describe, Marker for_all, Marker for_one) {
    const Choice choice = describe(settings, coding);
    const Choice inherited = parent ? describe(settings, *parent) : Choice{};
    const bool restated = choice.for_all != inherited.for_all;
    if (restated) header.push_back({for_all, choice.for_all});
    for (size_t c = 0; c < choice.components.size(); ++c) {
      const Bytes& implied = restated || !parent ? choice.component : inherited.components[c];
      if (choice.components[c] == implied) continue;
      header.push_back({for_one, join({component_index(settings, c), choice.components[c]})});
    }
  };
  add(styles, Marker::cod, Marker::coc);
  add(quantizations, Marker::qcd, Marker::qcc);
  add(roi_shifts, Marker::rgn, Marker::rgn);
  if (!coding.volumes.empty()) header.push_back(progression_changes(settings, coding));
  return header;
}

// Ccap15 of T.814 table A.2, or nothing if no block is HT.
Bytes ht_capabilities(const Settings& settings) {
  bool coders[3] = {};
  bool roi = false;
  bool irreversible = false;
  int planes = 8;
  for (int tile = settings.tile_areas().size(); tile >= 0; --tile) {  // One more, for the defaults.
    const Coding& coding = settings.coding_of(tile);
    coders[int(coding.style.coder)] = true;
    for (size_t c = 0; c < settings.components.size(); ++c) {
      const Style& style = coding.style_of(c);
      coders[int(style.coder)] = true;
      roi |= style.roi;
      irreversible |= !style.reversible();
      planes = std::max(planes, most_planes(style, settings.components[c], settings.guard_bits) +
                                    roi_shift(style, settings.components[c], settings.guard_bits));
    }
  }
  const auto [classic, ht, mixed] = coders;
  if (!ht && !mixed) return {};
  const int blend = mixed ? 3 : classic ? 2 : 0;
  const int bound = planes <= 27 ? planes - 8 : 19 + divide_up(planes - 27, 4);
  return u16(blend << 14 | settings.ht.several_sets << 13 | roi << 12 |
             !settings.tile_codings.empty() << 11 | irreversible << 5 | bound);
}

Segment image_size(const Settings& settings, uint16_t capabilities) {
  const Area& area = settings.area;
  const Area tile = settings.nominal_tile();
  Bytes body = join({u16(capabilities), u32(area.x1), u32(area.y1), u32(area.x0), u32(area.y0),
                     u32(tile.width()), u32(tile.height()), u32(tile.x0), u32(tile.y0),
                     u16(settings.components.size())});
  for (const Component& component : settings.components) {
    append(body, {component.depth_byte(), uint8_t(component.step_x), uint8_t(component.step_y)});
  }
  return {Marker::siz, body};
}

}  // namespace

Segment comment(std::string_view words) { return {Marker::com, join({u16(1), text(words)})}; }

Header main_header(const Settings& settings) {
  const Bytes ht = ht_capabilities(settings);
  Header header{image_size(settings, ht.empty() ? 0 : 0x4000)};
  if (!ht.empty()) header.push_back({Marker::cap, join({u32(1 << (32 - 15)), ht})});
  const Header coding = coding_segments(settings, settings.coding, nullptr);
  header.insert(header.end(), coding.begin(), coding.end());
  if (settings.crg) header.push_back({Marker::crg, Bytes(4 * settings.components.size(), 0x20)});
  if (!settings.comment.empty()) header.push_back(comment(settings.comment));
  return header;
}

Header tile_header(const Settings& settings, const Coding& coding) {
  if (&coding == &settings.coding) return {};
  return coding_segments(settings, coding, &settings.coding);
}

}  // namespace wavelane::writer
