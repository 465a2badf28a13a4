// Writes the five bit-streams of an HT block, and ends its segments (T.814 F.3 and F.4).
#pragma once

#include "coding/ht_streams.hpp"

namespace wavelane {

/// Bits, the first of them lowest.
struct BitField {
  uint32_t bits;
  int length;
};

/// The most quads that a block has, counting those that fill a row's last pair.
constexpr int kMostQuads = 1024;

// Bounds on a block's streams, in bytes of seven bits. A quad has at most 19 VLC bits, and at most
// one MEL symbol of 6 bits. A sample has at most 2 SigProp bits, or else one MagRef bit.
WL_FN constexpr int vlc_bytes_for(int quads) { return quads * 19 / 7 + 3; }
WL_FN constexpr int mel_bytes_for(int quads) { return quads * 6 / 7 + 3; }
WL_FN constexpr int refinement_bytes_for(int quads) { return 4 * quads * 2 / 7 + 3; }
constexpr int kMostVlcBytes = vlc_bytes_for(kMostQuads);
constexpr int kMostMelBytes = mel_bytes_for(kMostQuads);
constexpr int kMostRefinementBytes = refinement_bytes_for(kMostQuads);
static_assert(kMostVlcBytes + kMostMelBytes <= 4079, "the suffix length always fits its field");

/// Stuffs bits as `ForwardBytes` or `BackwardBytes` expects them. Bytes go to rising addresses in
/// both cases, so a backward stream is turned round afterwards.
template <bool kBackward>
struct LowBitWriter {
  WL_DEVICE uint8_t* next;
  uint32_t last = kBackward ? 0xFF : 0;
  uint64_t pending = 0;
  int count = 0;  ///< Of pending bits: fewer than make the next byte.

  /// At most 32 bits.
  WL_FN void put(BitField field) {
    pending |= uint64_t{field.bits} << count;
    count += field.length;
    for (int size = byte_size(); count >= size; size = byte_size()) {
      last = uint32_t(pending) & ((1U << size) - 1);
      *next++ = uint8_t(last);
      pending >>= size;
      count -= size;
    }
  }

  /// Fills the last byte with zeros. A stream so ended does not end in 0xFF.
  WL_FN void flush() {
    if (count > 0 || (!kBackward && last == 0xFF)) *next++ = uint8_t(pending);
  }

  WL_FN int byte_size() const {
    return (kBackward ? last > 0x8F && (pending & 0x7F) == 0x7F : last == 0xFF) ? 7 : 8;
  }
};

using ForwardWriter = LowBitWriter<false>;
using BackwardWriter = LowBitWriter<true>;

/// A VLC stream opens with four bits that the suffix length later takes.
constexpr BitField kVlcOpening{0xF, 4};

/// Returns the end of a MagSgn stream. Decoders read ones after it, so a last 0xFF is left out.
WL_FN WL_DEVICE uint8_t* finish_magsgn(ForwardWriter magsgn) {
  if (magsgn.count > 0) magsgn.put({0xFFU >> magsgn.count, 8 - magsgn.count});
  return magsgn.last == 0xFF ? magsgn.next - 1 : magsgn.next;
}

// Each full run of zeros takes the MEL coder up one state. So its state and its run make one
// number, its level: the zeros that would lead there from state 0. A zero only adds one to the
// level.
WL_FN constexpr uint32_t mel_level(int state) {
  uint32_t level = 0;
  for (int below = 0; below < state; ++below) level += 1U << mel_exponent(below);
  return level;
}

constexpr uint32_t kLongestMelRun = 1U << mel_exponent(kLastMelState);
constexpr uint32_t kMelLevels = mel_level(kLastMelState) + kLongestMelRun;

/// What a one does at some level.
struct MelStep {
  uint8_t state;  ///< The state that the level lies in,
  uint8_t run;    ///< and the zeros since it began.
  uint8_t length;
  uint8_t next_state;
  uint32_t next_level;
};

class MelEncoder {
 public:
  /// `steps` has an entry for each level.
  WL_FN MelEncoder(WL_DEVICE uint8_t* to, WL_GROUP const MelStep* steps)
      : next_(to), steps_(steps) {}

  WL_FN void put_zeros(uint32_t count) { level_ += count; }

  WL_FN void put_one() {
    const MelStep step = current_step();
    put(full_runs(step) << step.length | step.run, step.state - state_ + step.length);
    state_ = step.next_state;
    level_ = step.next_level;
  }

  WL_FN void put(bool symbol) { symbol ? put_one() : put_zeros(1); }

  /// Ends this stream and the VLC stream, which share their last byte where their bits agree.
  /// `vlc_start` is where that one began. Returns the end of this one.
  WL_FN WL_DEVICE uint8_t* finish(WL_THREAD BackwardWriter& vlc,
                                  WL_DEVICE const uint8_t* vlc_start) {
    const MelStep step = current_step();
    const int ones = step.state - state_ + (step.run > 0 ? 1 : 0);
    put((1U << ones) - 1, ones);
    drain();
    const int unused = byte_size_ - count_;
    const uint32_t byte = (uint32_t(pending_) & ((1U << count_) - 1)) << unused;
    const auto fused = uint32_t(byte | vlc.pending);
    const bool agree = fused >> unused == byte >> unused &&
                       (fused & ((1U << vlc.count) - 1)) == vlc.pending && fused != 0xFF;
    if (unused < 8 && agree && vlc.next != vlc_start) {
      *next_++ = uint8_t(fused);
    } else {
      if (unused < 8) *next_++ = uint8_t(byte);
      vlc.flush();
    }
    return next_;
  }

 private:
  /// Writes the runs beyond the last state.
  WL_FN MelStep current_step() {
    for (; level_ >= kMelLevels; level_ -= kLongestMelRun) put(1, 1);
    return steps_[level_];
  }

  WL_FN uint32_t full_runs(MelStep step) const { return (1U << (step.state - state_)) - 1; }

  /// The first bit is the highest.
  WL_FN void put(uint32_t bits, int length) {
    pending_ = pending_ << length | bits;
    count_ += length;
    if (count_ > 40) drain();
  }

  WL_FN void drain() {
    while (count_ >= byte_size_) {
      count_ -= byte_size_;
      const uint32_t byte = uint32_t(pending_ >> count_) & ((1U << byte_size_) - 1);
      *next_++ = uint8_t(byte);
      byte_size_ = byte == 0xFF ? 7 : 8;
    }
  }

  WL_DEVICE uint8_t* next_;
  WL_GROUP const MelStep* steps_;
  uint64_t pending_ = 0;
  int count_ = 0;
  int byte_size_ = 8;
  int state_ = 0;  ///< That of the last bit written.
  uint32_t level_ = 0;
};

/// Writes the suffix length (Scup) into the last twelve bits of a cleanup segment.
WL_FN void put_suffix_length(WL_DEVICE uint8_t* segment_end, uint32_t length) {
  segment_end[-1] = uint8_t(length >> 4);
  segment_end[-2] = uint8_t((segment_end[-2] & 0xF0) | (length & 0x0F));
}

}  // namespace wavelane
