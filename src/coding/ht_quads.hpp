// Decodes the MEL and VLC streams of one HT block into quads (T.814 7.3.4 to 7.3.6).
//
// A quad is 2x2 samples, and each of its 4-bit patterns has a bit for each:   0 2
//                                                                             1 3
#pragma once

#include "coding/ht_streams.hpp"
#include "coding/runs.hpp"

namespace wavelane {

// What the MagSgn step needs of a quad fits 16 bits, because e_1 implies e_k, which implies rho:
//
//   bits 0-3: rho, less the samples whose top bit is known to be 0;  4-7: e_k;  8-15: u
WL_FN constexpr uint32_t quad_rho(uint32_t quad) { return (quad | quad >> 4) & 15; }
WL_FN constexpr uint32_t quad_e_k(uint32_t quad) { return quad >> 4 & 15; }
WL_FN constexpr uint32_t quad_e_1(uint32_t quad) { return quad & quad >> 4 & 15; }
WL_FN constexpr uint32_t quad_u(uint32_t quad) { return quad >> 8; }

// An entry of a VLC lookup table:
//
//   bits 0-7: as in a quad;  8-11: rho;  12: u_off;  13-15: the codeword's length
constexpr int kEntryRhoShift = 8;
constexpr uint32_t kEntryOffset = 1U << 12;
constexpr int kEntryLengthShift = 13;

/// Entries in the lookup for one code table: 8 contexts, times the next 7 bits.
constexpr int kVlcLookupSize = 8 * 128;

class QuadDecoder {
 public:
  /// The significance of the last row of samples; zeros at first. As a member, its variable index
  /// would keep all the others out of a GPU's registers.
  using Line = uint32_t[1024 / 32 + 1];

  /// `lookup` holds both code tables, indexed by bits in the order that they are read.
  WL_FN QuadDecoder(ByteSpan suffix, WL_GROUP const uint16_t* lookup)
      : mel_(suffix), vlc_(suffix), lookup_(lookup) {}

  /// Decodes the next row, of `count` quads. `row` starts on a word, and has room for whole pairs.
  WL_FN void decode_row(WL_DEVICE uint16_t* row, int count, WL_THREAD Line& line) {
    uint32_t left = 0;
    uint32_t carried = 0;
    for (int word = 0; 16 * word < count; ++word) {
      // The row above, from the sample before this word's first quad.
      uint64_t above = carried | uint64_t{line[word]} << 1 | uint64_t{line[word + 1]} << 33;
      carried = line[word] >> 31;
      uint32_t lower = 0;
      for (int x = 16 * word; x < smaller(16 * word + 16, count); x += 2, above >>= 4) {
        vlc_.fill();  // A pair takes at most 30 bits before its extensions.
        const bool pair = x + 1 < count;
        const uint32_t first = decode_entry(uint32_t(above), left);
        const uint32_t second = pair ? decode_entry(uint32_t(above >> 2), first) : 0;
        uint32_t first_u = 0;
        uint32_t second_u = 0;
        decode_residuals((first & kEntryOffset) != 0, (second & kEntryOffset) != 0, first_u,
                         second_u);
        *reinterpret_cast<WL_DEVICE Run<uint16_t, 2>*>(row + x) = {
            {uint16_t((first & 255) | first_u << 8), uint16_t((second & 255) | second_u << 8)}};
        lower |= (lower_samples(first) | lower_samples(second) << 2) << 2 * (x % 16);
        left = second;
      }
      line[word] = lower;
    }
    first_row_ = false;
  }

 private:
  WL_FN static uint32_t any(uint32_t bits) { return bits != 0 ? 1 : 0; }

  WL_FN static uint32_t lower_samples(uint32_t entry) {
    return (entry >> (kEntryRhoShift + 1) & 1) | (entry >> (kEntryRhoShift + 2) & 2);
  }

  /// The low four bits of `above` are the samples over the quad, and one each side.
  WL_FN uint32_t decode_entry(uint32_t above, uint32_t left_entry) {
    const uint32_t left = left_entry >> kEntryRhoShift;
    const uint32_t context = first_row_
                                 ? any(left & 3) | (left & 12) >> 1
                                 : any(above & 3) | any(left & 12) << 1 | any(above & 12) << 2;
    if (context == 0 && !mel_.next()) return 0;
    const uint32_t table = first_row_ ? 0 : kVlcLookupSize;
    const uint32_t entry = lookup_[table + (context << 7 | (vlc_.peek() & 127))];
    vlc_.skip(int(entry >> kEntryLengthShift));
    return entry;
  }

  WL_FN uint32_t prefix(bool present) {
    const int zeros = lowest_bit(vlc_.peek() | 8);
    vlc_.skip(present ? smaller(zeros + 1, 3) : 0);
    return !present ? 0 : zeros == 3 ? 5 : uint32_t(zeros) + 1;
  }

  WL_FN uint32_t suffix(uint32_t prefix) { return vlc_.read(prefix < 3 ? 0 : prefix == 5 ? 5 : 1); }

  WL_FN void decode_residuals(bool has_first, bool has_second, WL_THREAD uint32_t& first,
                              WL_THREAD uint32_t& second) {
    const bool special = first_row_ && has_first && has_second;
    const uint32_t bias = special && mel_.next() ? 2 : 0;
    first = prefix(has_first);
    second = special && bias == 0 && first > 2 ? 1 + vlc_.read(1) : prefix(has_second);
    const uint32_t first_suffix = suffix(first);
    const uint32_t second_suffix = suffix(second);
    first += bias + first_suffix;
    second += bias + second_suffix;
    if (larger(first_suffix, second_suffix) < 28) return;
    vlc_.fill();
    if (first_suffix >= 28) first += 4 * vlc_.read(4);
    if (second_suffix >= 28) second += 4 * vlc_.read(4);
  }

  MelDecoder mel_;
  VlcReader vlc_;
  WL_GROUP const uint16_t* lookup_;
  bool first_row_ = true;
};

}  // namespace wavelane
