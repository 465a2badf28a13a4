// The five bit-streams of an HT block (T.814 7.1), and the codes in them that need no table.
#pragma once

#include "base/portable.hpp"

namespace wavelane {

struct ByteSpan {
  WL_DEVICE const uint8_t* data;
  uint32_t size;
};

/// The length of a cleanup segment's MEL and VLC suffix (Scup), or 0 if the segment is damaged.
WL_FN uint32_t ht_suffix_length(ByteSpan cleanup) {
  if (cleanup.size < 2) return 0;
  const uint32_t length =
      16U * cleanup.data[cleanup.size - 1] + (cleanup.data[cleanup.size - 2] & 15U);
  return length >= 2 && length <= smaller(cleanup.size, 4079U) ? length : 0;
}

/// An encoder may drop one final 0xFF from the MagSgn stream. To read further is damage.
constexpr uint32_t kMagSgnSpareBits = 8;

/// MEL_E of T.814 table 2.
WL_FN constexpr int mel_exponent(int state) { return int(0x5433222111000ULL >> (4 * state) & 15); }
constexpr int kLastMelState = 12;

/// Bits from the least significant up, with a way to see ahead. `Unstuffer::next(count)` gives a
/// stream's next byte and sets `count` to the number of its bits that are not stuffing.
template <class Unstuffer>
class LowBitReader {
 public:
  WL_FN explicit LowBitReader(Unstuffer bytes) : bytes_(bytes) {}

  /// The next 32 bits.
  WL_FN uint32_t peek() {
    while (count_ < 32) {
      int count = 8;
      const uint32_t byte = bytes_.next(count);
      bits_ |= uint64_t(byte & ((1U << count) - 1)) << count_;
      count_ += count;
    }
    return uint32_t(bits_);
  }

  /// Passes over bits that `peek` has shown.
  WL_FN void skip(int count) {
    bits_ >>= count;
    count_ -= count;
  }

  /// `count` is at most 32.
  WL_FN uint32_t read(int count) {
    const auto value = uint32_t(peek() & ((uint64_t{1} << count) - 1));
    skip(count);
    return value;
  }

 private:
  Unstuffer bytes_;
  uint64_t bits_ = 0;
  int count_ = 0;
};

/// MagSgn and SigProp: the byte after 0xFF has seven bits. `fill` follows the last byte.
struct ForwardBytes {
  ByteSpan bytes;
  uint32_t fill;
  uint32_t position = 0;
  uint32_t last = 0;

  WL_FN uint32_t next(WL_THREAD int& count) {
    count = last == 0xFF ? 7 : 8;
    last = position < bytes.size ? bytes.data[position++] : fill;
    return last;
  }
};

/// VLC and MagRef, from the last byte down: after a byte above 0x8F, seven ones make a whole byte.
/// Zeros follow the first byte.
struct BackwardBytes {
  ByteSpan bytes;
  uint32_t forced;  ///< Bits that read as ones in the first byte taken.
  uint32_t last = 0xFF;

  WL_FN uint32_t next(WL_THREAD int& count) {
    const uint32_t byte = (bytes.size > 0 ? bytes.data[--bytes.size] : 0U) | forced;
    count = last > 0x8F && (byte & 0x7F) == 0x7F ? 7 : 8;
    forced = 0;
    last = byte;
    return byte;
  }
};

using ForwardReader = LowBitReader<ForwardBytes>;
using BackwardReader = LowBitReader<BackwardBytes>;

/// The VLC stream of a cleanup segment's suffix, whose last twelve bits hold Scup.
WL_FN BackwardReader open_vlc(ByteSpan suffix) {
  BackwardReader reader(BackwardBytes{ByteSpan{suffix.data, suffix.size - 1}, 0x0F});
  reader.read(4);
  return reader;
}

/// The adaptive run-length decoder of T.814 7.1.3 and 7.3.3.
class MelDecoder {
 public:
  WL_FN explicit MelDecoder(ByteSpan suffix) : suffix_(suffix) {}

  WL_FN bool next() {
    if (zeros_ == 0 && !one_) {
      const int exponent = mel_exponent(state_);
      one_ = bit() == 0;
      if (one_) {
        for (int i = 0; i < exponent; ++i) zeros_ = 2 * zeros_ + bit();
        state_ = larger(state_ - 1, 0);
      } else {
        zeros_ = 1U << exponent;
        state_ = smaller(state_ + 1, kLastMelState);
      }
    }
    if (zeros_ > 0) {
      --zeros_;
      return false;
    }
    one_ = false;
    return true;
  }

 private:
  WL_FN uint32_t bit() {
    if (bits_ == 0) {
      bits_ = byte_ == 0xFF ? 7 : 8;
      byte_ = position_ + 1 < suffix_.size ? suffix_.data[position_] : 0xFFU;
      if (++position_ + 1 == suffix_.size) byte_ |= 0x0F;
    }
    return byte_ >> --bits_ & 1;
  }

  ByteSpan suffix_;
  uint32_t position_ = 0;
  uint32_t byte_ = 0;
  int bits_ = 0;
  int state_ = 0;
  uint32_t zeros_ = 0;
  bool one_ = false;
};

}  // namespace wavelane
