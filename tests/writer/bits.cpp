// Joins byte strings and stuffs bits.
#include "writer/bits.hpp"

namespace wavelane::writer {

void append(Bytes& bytes, const Bytes& more) {
  bytes.insert(bytes.end(), more.begin(), more.end());
}

Bytes join(std::initializer_list<Bytes> pieces) {
  Bytes bytes;
  for (const Bytes& piece : pieces) append(bytes, piece);
  return bytes;
}

void HighFirstPacker::put(bool bit) {
  pending |= unsigned{bit} << --room;
  if (room > 0) return;
  bytes.push_back(pending);
  room = pending == 0xFF ? 7 : 8;
  pending = 0;
}

void HighFirstPacker::put(uint64_t value, int count) {
  while (count-- > 0) put((value >> count & 1) != 0);
}

Bytes HighFirstPacker::finish(bool alternate) {
  for (bool odd = false; room < 8; odd = !odd) put(alternate && odd);
  return bytes;
}

void LowFirstPacker::put(uint64_t value, int count) {
  for (int i = 0; i < count; ++i) {
    pending |= (value >> i & 1) << used++;
    const bool stuffed =
        backward ? pending == 0x7F && (bytes.empty() || bytes.back() > 0x8F) : after_ff();
    if (used < (stuffed ? 7 : 8)) continue;
    bytes.push_back(pending);
    pending = 0;
    used = 0;
  }
}

}  // namespace wavelane::writer
