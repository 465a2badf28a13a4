// Makes a valid codestream from pixels, in a form that a test can bend before it becomes bytes.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "writer/headers.hpp"
#include "writer/precinct.hpp"
#include "writer/settings.hpp"

namespace wavelane::writer {

struct TilePart {
  int tile = 0;
  int index = 0;  ///< TPsot.
  int count = 0;  ///< TNsot.
  Header header;
  std::vector<Packet> packets;
  std::optional<uint32_t> stated_length;  ///< Psot, if it is not to be the true length.

  Bytes bytes() const;
};

struct Codestream {
  Header header;
  std::vector<TilePart> parts;
  Bytes ending = bytes_of(Marker::eoc);

  /// From SOC up to the first tile-part.
  Bytes header_bytes() const;
  Bytes bytes() const;
};

/// `pixels` has one grid for each component, over `settings.component_area(settings.area, ...)`.
/// Throws if a coefficient needs more than the 37 bit-planes that a codestream can have.
Codestream write_codestream(Settings settings, const Pixels& pixels);

}  // namespace wavelane::writer
