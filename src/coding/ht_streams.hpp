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

/// VLC and MagRef run from the last byte down, and then zeros follow. After a byte above 0x8F,
/// seven ones make a whole byte.
WL_FN constexpr int backward_bit_count(uint32_t last, uint32_t byte) {
  return last > 0x8F && (byte & 0x7F) == 0x7F ? 7 : 8;
}

/// MagRef.
struct BackwardBytes {
  ByteSpan bytes;
  uint32_t last = 0xFF;

  WL_FN uint32_t next(WL_THREAD int& count) {
    const uint32_t byte = bytes.size > 0 ? bytes.data[--bytes.size] : 0U;
    count = backward_bit_count(last, byte);
    last = byte;
    return byte;
  }
};

using ForwardReader = LowBitReader<ForwardBytes>;
using BackwardReader = LowBitReader<BackwardBytes>;

/// The VLC stream of a cleanup segment's suffix, whose last twelve bits hold Scup. It loads bytes
/// four at a time and a step early, since a GPU group waits for whichever lane is loading.
class VlcReader {
 public:
  WL_FN explicit VlcReader(ByteSpan suffix)
      : end_(suffix.data + suffix.size - 1), left_(int(suffix.size) - 1) {
    fetch();
    ahead_[0] |= 0x0F;
    fill();
    skip(4);
  }

  /// Makes 32 bits ready for the calls below.
  WL_FN void fill() {
    while (count_ < 32) {
      uint32_t word = 0;
      int filled = 0;
      WL_UNROLL
      for (const uint32_t byte : ahead_) {
        const int count = backward_bit_count(last_, byte);
        word |= (count == 7 ? 0x7F : byte) << filled;
        filled += count;
        last_ = byte;
      }
      bits_ |= uint64_t{word} << count_;
      count_ += filled;
      fetch();
    }
  }

  WL_FN uint32_t peek() const { return uint32_t(bits_); }

  WL_FN void skip(int count) {
    bits_ >>= count;
    count_ -= count;
  }

  WL_FN uint32_t read(int count) {
    const uint32_t value = peek() & ((1U << count) - 1);
    skip(count);
    return value;
  }

 private:
  WL_FN void fetch() {
    WL_UNROLL
    for (int i = 0; i < 4; ++i) ahead_[i] = i < left_ ? end_[-1 - i] : 0;
    const int taken = smaller(left_, 4);
    end_ -= taken;
    left_ -= taken;
  }

  WL_DEVICE const uint8_t* end_;  ///< Of the bytes that are left.
  int left_;
  uint32_t ahead_[4] = {};
  uint32_t last_ = 0xFF;
  uint64_t bits_ = 0;
  int count_ = 0;
};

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
