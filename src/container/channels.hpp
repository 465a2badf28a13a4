// Works out a picture's channels from the palette, mapping and definition boxes (T.800 I.5.3).
#pragma once

#include <span>
#include <vector>

#include "container/container.hpp"

namespace wavelane {

struct ChannelSource {
  ComponentMapping from;
  Depth depth;
  Role role = Role::other;
};

struct PictureChannels {
  std::vector<ChannelSource> channels;  ///< The colours in their order, then alpha, then the rest.
  /// As declared; unknown if the file has too few channels for it. With no declaration, grey or
  /// RGB by the number of channels.
  ColorSpace space = ColorSpace::unknown;
  bool declared = false;
};

size_t color_count(ColorSpace space);
/// What so many channels are taken for when nothing names their colour space.
ColorSpace presumed_space(size_t channels);

PictureChannels resolve_channels(const Container& file, std::span<const Depth> components,
                                 Warnings& warnings);

}  // namespace wavelane
