// The marker segments that describe an image and its coding (T.800 A.5, A.6; T.814 A.3).
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "writer/bits.hpp"
#include "writer/settings.hpp"

namespace wavelane::writer {

enum class Marker : uint16_t {
  soc = 0xFF4F,
  cap = 0xFF50,
  siz = 0xFF51,
  cod = 0xFF52,
  coc = 0xFF53,
  tlm = 0xFF55,
  plt = 0xFF58,
  qcd = 0xFF5C,
  qcc = 0xFF5D,
  rgn = 0xFF5E,
  poc = 0xFF5F,
  ppm = 0xFF60,
  ppt = 0xFF61,
  crg = 0xFF63,
  com = 0xFF64,
  sot = 0xFF90,
  sop = 0xFF91,
  eph = 0xFF92,
  sod = 0xFF93,
  eoc = 0xFFD9,
};

inline Bytes bytes_of(Marker marker) { return u16(uint16_t(marker)); }

struct Segment {
  Marker marker;
  Bytes body;  ///< What follows the length.

  Bytes bytes() const { return join({bytes_of(marker), u16(body.size() + 2), body}); }
};

using Header = std::vector<Segment>;

Segment comment(std::string_view words);
Header main_header(const Settings& settings);
/// Only the segments that a tile needs to override the main header.
Header tile_header(const Settings& settings, const Coding& coding);

}  // namespace wavelane::writer
