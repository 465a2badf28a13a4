// Byte strings, and the ways in which JPEG 2000 packs bits into them without forming a marker.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <vector>

namespace wavelane::writer {

using Bytes = std::vector<uint8_t>;

/// The low `size` bytes of `value`, most significant first.
inline Bytes big_endian(uint64_t value, int size) {
  Bytes bytes(size);
  for (int i = 0; i < size; ++i) bytes[i] = uint8_t(value >> 8 * (size - 1 - i));
  return bytes;
}

inline Bytes u8(uint64_t value) { return big_endian(value, 1); }
inline Bytes u16(uint64_t value) { return big_endian(value, 2); }
inline Bytes u32(uint64_t value) { return big_endian(value, 4); }
inline Bytes text(std::string_view letters) { return {letters.begin(), letters.end()}; }

void append(Bytes& bytes, const Bytes& more);
Bytes join(std::initializer_list<Bytes> pieces);

/// Fills bytes from the top bit down, and stuffs a zero after 0xFF: packet headers, raw passes,
/// MEL.
struct HighFirstPacker {
  Bytes bytes;
  unsigned pending = 0;
  int room = 8;  ///< Free bits in the pending byte.

  void put(bool bit);
  void put(uint64_t value, int count);
  /// Completes the last byte, which is never 0xFF, with zeros or with 0, 1, 0, 1, ...
  Bytes finish(bool alternate = false);
};

/// Fills bytes from the bottom bit up, for the other four bit-streams of T.814 F.4.
struct LowFirstPacker {
  bool backward = false;  ///< Takes the stuffing rule of VLC and MagRef, not of MagSgn and SigProp.
  Bytes bytes;
  unsigned pending = 0;
  int used = 0;  ///< Bits in the pending byte.

  void put(uint64_t value, int count = 1);
  bool after_ff() const { return !bytes.empty() && bytes.back() == 0xFF; }
};

}  // namespace wavelane::writer
