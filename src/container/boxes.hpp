// Walks the boxes of a JP2-family file (T.800 I.4).
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "base/source_reader.hpp"

namespace wavelane {

constexpr uint32_t four_cc(std::string_view code) {
  uint32_t value = 0;
  for (const char letter : code) value = value << 8 | uint8_t(letter);
  return value;
}

/// For messages.
inline std::string box_name(uint32_t type) {
  std::string name;
  for (int shift = 24; shift >= 0; shift -= 8) {
    const auto letter = uint8_t(type >> shift);
    if (letter != ' ') name += letter > ' ' && letter < 0x7F ? char(letter) : '?';
  }
  return name + " box";
}

/// The signature box, whole.
constexpr std::array<uint8_t, 12> kBoxSignature = {0,   0,   0,    12,   'j',  'P',
                                                   ' ', ' ', 0x0D, 0x0A, 0x87, 0x0A};

struct Box {
  enum class Fit {
    whole,
    cut,        ///< It runs past the end of what holds it; `content` stops there.
    malformed,  ///< Its length is less than its own header.
  };

  uint32_t type = 0;
  ByteRange content;
  Fit fit = Fit::cut;
};

/// The box at the start of `space`.
inline Box read_box(SourceReader& input, ByteRange space) {
  Box box{.content = {space.end, space.end}};
  if (space.size() < 8) return box;
  ByteReader header = input.at(space.begin, std::min<uint64_t>(space.size(), 16), "box header");
  uint64_t length = header.u32();
  box.type = header.u32();
  if (length == 0) {
    length = space.size();
  } else if (length == 1) {
    if (header.remaining() < 8) return box;
    length = header.u64();
  }
  box.content.begin = header.offset();
  if (length < box.content.begin - space.begin) {
    box.fit = Box::Fit::malformed;
  } else if (length <= space.size()) {
    box.fit = Box::Fit::whole;
    box.content.end = space.begin + length;
  }
  return box;
}

}  // namespace wavelane
