// Recognises UTF-8, escapes what a terminal would obey, and converts ISO 8859-15.
#include "unicode.hpp"

#include <array>
#include <bit>
#include <cstdint>

namespace wavelane::cli {
namespace {

struct Character {
  char32_t code = 0;
  size_t size = 0;  ///< 0 if the bytes are not UTF-8.
};

Character first_character(std::string_view bytes) {
  constexpr std::array<char32_t, 5> kLeastOfSize = {0, 0, 0x80, 0x800, 0x10000};
  const auto lead = uint8_t(bytes[0]);
  const auto size = size_t(std::countl_one(lead));
  if (size == 0) return {lead, 1};
  if (size == 1 || size > 4 || size > bytes.size()) return {};
  char32_t code = lead & (0x7f >> size);
  for (const char next : bytes.substr(1, size - 1)) {
    if ((next & 0xc0) != 0x80) return {};
    code = code << 6 | (next & 0x3f);
  }
  const bool surrogate = code >= 0xd800 && code < 0xe000;
  if (code < kLeastOfSize[size] || code > 0x10ffff || surrogate) return {};
  return {code, size};
}

bool is_utf8(std::string_view bytes) {
  while (!bytes.empty()) {
    const size_t size = first_character(bytes).size;
    if (size == 0) return false;
    bytes.remove_prefix(size);
  }
  return true;
}

std::string from_latin9(uint8_t byte) {
  switch (byte) {  // The places where it differs from the first 256 code points.
    case 0xa4: return "\u20ac";
    case 0xa6: return "\u0160";
    case 0xa8: return "\u0161";
    case 0xb4: return "\u017d";
    case 0xb8: return "\u017e";
    case 0xbc: return "\u0152";
    case 0xbd: return "\u0153";
    case 0xbe: return "\u0178";
    default: break;
  }
  if (byte < 0x80) return {char(byte)};
  return {char(0xc0 | byte >> 6), char(0x80 | (byte & 0x3f))};
}

}  // namespace

std::string printable(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string out;
  while (!bytes.empty()) {
    const auto [code, size] = first_character(bytes);
    const bool plain = size != 0 && code >= 0x20 && (code < 0x7f || code >= 0xa0);
    if (plain) {
      out += bytes.substr(0, size);
    } else {
      const auto byte = uint8_t(bytes[0]);
      out += {'\\', 'x', kDigits[byte / 16], kDigits[byte % 16]};
    }
    bytes.remove_prefix(plain ? size : 1);
  }
  return out;
}

std::string comment_text(std::string_view bytes) {
  if (is_utf8(bytes)) return std::string(bytes);
  std::string out;
  for (const char byte : bytes) out += from_latin9(byte);
  return out;
}

std::string comment_bytes(std::string_view text) {
  std::string out;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view character = rest.substr(0, first_character(rest).size);
    int byte = character.size() == 1 ? character[0] : 0x80;
    while (byte <= 0xff && from_latin9(byte) != character) ++byte;
    if (byte > 0xff) return std::string(text);
    out += char(byte);
    rest.remove_prefix(character.size());
  }
  return comment_text(out) == text ? out : std::string(text);
}

}  // namespace wavelane::cli
