// Applies the palette first and the channel definitions second, leniently.
#include "container/channels.hpp"

#include <algorithm>

namespace wavelane {
namespace {

bool is_usable(std::span<const ComponentMapping> mapping, const Palette& palette,
               size_t components) {
  const auto fits = [&](const ComponentMapping& channel) {
    return channel.component < components && channel.column.value_or(0) < palette.columns.size();
  };
  // Some writers give a one-component picture a mapping of zeros, which would bypass its palette.
  const auto uses_palette = [](const ComponentMapping& c) { return c.column.has_value(); };
  const auto used = size_t(std::count_if(mapping.begin(), mapping.end(), uses_palette));
  return std::all_of(mapping.begin(), mapping.end(), fits) && used > 0 &&
         (components > 1 || used == mapping.size() || used >= palette.columns.size());
}

std::vector<ChannelSource> map_components(const Container& file, std::span<const Depth> components,
                                          Warnings& warnings) {
  std::vector<ComponentMapping> mapping;
  if (file.palette && is_usable(file.mapping, *file.palette, components.size())) {
    mapping = file.mapping;
  } else {
    if (file.palette) {
      warnings.add(0,
                   "the palette has no usable cmap box, so it is applied to the first component");
      for (size_t column = 0; column < file.palette->columns.size(); ++column) {
        mapping.push_back({0, uint8_t(column)});
      }
    } else if (!file.mapping.empty()) {
      warnings.add(0, "a cmap box with no palette is ignored");
    }
    for (size_t c = file.palette ? 1 : 0; c < components.size(); ++c) {
      mapping.push_back({uint16_t(c), {}});
    }
  }
  std::vector<ChannelSource> channels;
  channels.reserve(mapping.size());
  for (const ComponentMapping& from : mapping) {
    channels.push_back(
        {from, from.column ? file.palette->columns[*from.column] : components[from.component]});
  }
  return channels;
}

// Returns nothing unless each of the `colors` colours has one channel. One channel may serve for
// several colours, as a grey picture declared RGB does.
std::optional<std::vector<ChannelSource>> apply_definitions(
    std::span<const ChannelSource> channels, std::span<const ChannelDefinition> definitions,
    size_t colors) {
  std::vector<std::optional<uint16_t>> color_channels(colors);
  std::vector<Role> roles(channels.size(), Role::other);
  for (const ChannelDefinition& definition : definitions) {
    if (definition.channel >= channels.size()) return std::nullopt;
    Role& role = roles[definition.channel];
    if (definition.type == kOpacity) role = Role::alpha;
    if (definition.type == kPremultipliedOpacity) role = Role::premultiplied_alpha;
    if (definition.type == kColor && definition.color >= 1 && definition.color <= colors) {
      if (color_channels[definition.color - 1]) return std::nullopt;
      color_channels[definition.color - 1] = definition.channel;
      role = Role::color;
    }
  }

  std::vector<ChannelSource> ordered;
  const auto add = [&](size_t channel, Role role) {
    ordered.push_back({channels[channel].from, channels[channel].depth, role});
  };
  for (size_t color = 0; color < colors; ++color) {
    // Writers often define the alpha channel alone; the colours then stay where they are.
    if (!color_channels[color] && roles[color] != Role::other) return std::nullopt;
    const size_t channel = color_channels[color].value_or(color);
    roles[channel] = Role::color;
    add(channel, Role::color);
  }
  for (const Role role : {Role::alpha, Role::premultiplied_alpha, Role::other}) {
    for (size_t channel = 0; channel < channels.size(); ++channel) {
      if (roles[channel] == role) add(channel, role);
    }
  }
  return ordered;
}

// JP2 must name a colour space, so multispectral files name grey and disown it.
bool is_placeholder(const Container& file) {
  return file.image_header && file.image_header->unknown_color && file.color &&
         file.color->enumerated == kGray;
}

}  // namespace

size_t color_count(ColorSpace space) {
  switch (space) {
    case ColorSpace::unknown: return 0;
    case ColorSpace::gray: return 1;
    case ColorSpace::cmyk: return 4;
    default: return 3;
  }
}

ColorSpace presumed_space(size_t channels) {
  return channels < 3 ? ColorSpace::gray : channels <= 4 ? ColorSpace::rgb : ColorSpace::unknown;
}

PictureChannels resolve_channels(const Container& file, std::span<const Depth> components,
                                 Warnings& warnings) {
  PictureChannels picture{map_components(file, components, warnings)};
  const size_t count = picture.channels.size();
  picture.declared = file.color && color_count(file.color->space) <= count;
  if (picture.declared) {
    picture.space = file.color->space;
  } else {
    if (file.color) warnings.add(0, "the colour space needs more channels than the file has");
    picture.space = presumed_space(count);
  }
  if (is_placeholder(file) && presumed_space(count) == ColorSpace::unknown) {
    picture.space = ColorSpace::unknown;
  }

  const size_t colors = color_count(picture.space);
  auto ordered = apply_definitions(picture.channels, file.definitions, colors);
  if (!ordered) {
    warnings.add(0, "a cdef box that does not fit the picture is ignored");
    ordered = apply_definitions(picture.channels, {}, colors);
  }
  picture.channels = std::move(*ordered);
  if (file.last_channel_role && picture.channels.back().role == Role::other) {
    picture.channels.back().role = *file.last_channel_role;
  }
  return picture;
}

}  // namespace wavelane
