// The MagSgn or VLC stream of an HT block, written by a whole group.
//
// Lanes put their bits side by side in a buffer. The group then takes 128 bytes at a time, as far
// as the first that has a stuffed bit, since that moves all the rest.
#pragma once

#include "gpu/kernels/encode/bytes.hpp"
#include "gpu/kernels/encode/items.hpp"

namespace wavelane::gpu {

/// Gathers bits, the first lowest. They come in at the top, so a field needs no mask.
template <int kWords>
struct BitQueue {
  uint32_t words[kWords] = {};

  /// `length` counts modulo 32.
  WL_KERNEL_FN void push(uint32_t bits, uint32_t length) {
    WL_UNROLL
    for (int i = 0; i < kWords; ++i)
      words[i] = shift_in(words[i], i + 1 < kWords ? words[i + 1] : bits, length);
  }

  /// Adds the bits to a buffer that is clear there, so that they end at `end`.
  WL_KERNEL_FN void put(WL_GROUP uint32_t* buffer, uint32_t end) const {
    const auto last = int((end + 31) / 32) - 1;
    WL_UNROLL
    for (int i = 0; i <= kWords; ++i) {
      const uint32_t word = shift_in(i > 0 ? words[i - 1] : 0, i < kWords ? words[i] : 0, 0 - end);
      if (word != 0) set_bits(buffer + last + i - kWords, word);
    }
  }
};

/// It gives the bytes of `LowBitWriter`. Its buffer starts clear.
template <bool kBackward>
class GroupStuffer {
 public:
  /// The words of a buffer that can take `bits` at a time.
  WL_FN static constexpr uint32_t words_for(uint32_t bits) {
    return (kMostWaiting + bits) / 32 + kGroupSize + 1;
  }

  WL_KERNEL_FN GroupStuffer(WL_GROUP uint32_t* buffer, WL_DEVICE uint8_t* to)
      : buffer_(buffer), to_(to) {}

  /// `end` counts from the end of the stream.
  template <int kWords>
  WL_KERNEL_FN void put(BitQueue<kWords> bits, uint32_t end) const {
    bits.put(buffer_, waiting_ + end);
  }

  /// Moves the end past what has been put. A barrier must come before more is.
  WL_KERNEL_FN void advance(Thread thread, uint32_t length, bool is_last) {
    waiting_ += length;
    if (waiting_ <= kMostWaiting && !is_last) return;
    barrier(thread);
    uint32_t read = 0;
    while (take_bytes(thread, read)) continue;
    pending_ = word_at(read);
    barrier(thread);
    for (uint32_t i = thread.lane; i <= waiting_ / 32 && !is_last; i += kGroupSize)
      buffer_[i] = i == 0 ? pending_ : 0;
    waiting_ -= read;
  }

  WL_KERNEL_FN StreamEnd end() const {
    return {uint16_t(size_), uint8_t(last_), uint8_t(pending_), uint8_t(waiting_)};
  }

 private:
  static constexpr uint32_t kMostWaiting = kBackward ? 4096 : 8192;

  WL_KERNEL_FN uint32_t word_at(uint32_t position) const {
    return shift_in(buffer_[position / 32], buffer_[position / 32 + 1], position);
  }

  /// Returns whether there may be more.
  WL_KERNEL_FN bool take_bytes(Thread thread, WL_THREAD uint32_t& read) {
    uint32_t bytes = word_at(read + 32 * thread.lane);
    const uint32_t earlier = from_previous_lane(thread, bytes) >> 24;
    const uint32_t before = bytes << 8 | (thread.lane == 0 ? last_ : earlier);
    const uint32_t stuffed = kBackward ? is_all_ones(bytes | kTopBits) & before &
                                             is_above(before & ~kTopBits, 0x0F * kEachByte)
                                       : is_all_ones(before);
    bytes &= ~stuffed;
    const uint32_t first = first_marked(thread, stuffed);
    const bool ends_short = first < kGroupBytes && 8 * first + 7 <= waiting_ - read;
    const uint32_t count = ends_short ? first + 1 : smaller(first, (waiting_ - read) / 8);
    if (count == 0) return false;

    store_bytes(thread, bytes, count, to_ + size_);
    size_ += count;
    last_ = from_lane(thread, bytes, int((count - 1) / 4)) >> (count - 1) % 4 * 8 & 0xFF;
    read += 8 * count - (ends_short ? 1 : 0);
    return waiting_ - read >= 7;
  }

  WL_GROUP uint32_t* buffer_;
  WL_DEVICE uint8_t* to_;
  uint32_t size_ = 0;
  uint32_t waiting_ = 0;  ///< Bits in the buffer.
  uint32_t pending_ = 0;
  uint32_t last_ = kBackward ? 0xFF : 0;
};

}  // namespace wavelane::gpu
