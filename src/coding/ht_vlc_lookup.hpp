// Expands the CxtVLC code tables into lookups, in the entry format of ht_quads.hpp.
#pragma once

#include <array>
#include <cstdint>

#include "coding/ht_quads.hpp"
#include "coding/ht_vlc_codes.hpp"

namespace wavelane {

constexpr uint32_t reverse_bits(uint32_t bits, int count) {
  uint32_t reversed = 0;
  for (int i = 0; i < count; ++i) reversed |= (bits >> i & 1) << (count - 1 - i);
  return reversed;
}

using VlcLookup = std::array<uint16_t, size_t{2} * kVlcLookupSize>;

/// Indexed by table, context and the next seven bits: the first of them lowest, or `top_first`.
constexpr VlcLookup make_vlc_lookup(bool top_first) {
  VlcLookup lookup{};
  for (const uint32_t packed : kPackedVlcCodes) {
    const VlcCode code(packed);
    const int known_zero = code.e_k & ~code.e_1;
    const int entry = (code.rho & ~known_zero) | code.e_k << 4 | code.rho << kEntryRhoShift |
                      code.u_off * int(kEntryOffset) | code.length << kEntryLengthShift;
    for (int bits = code.codeword; bits < 128; bits += 1 << code.length) {
      const uint32_t index = top_first ? reverse_bits(bits, 7) : bits;
      lookup[code.table * kVlcLookupSize + code.context * 128 + index] = uint16_t(entry);
    }
  }
  return lookup;
}

inline constexpr VlcLookup kVlcLookup = make_vlc_lookup(false);

}  // namespace wavelane
