// Packs fields of bits into a stream, a vector of them at a time, and stuffs it afterwards.
//
// A field's place in the stream is a prefix sum of lengths. Rotated to that place within a 64-bit
// word, it overlaps none of the word's other fields, so a word is the sum of its fields. That is
// the difference of two running sums: those at the fields that end it and the word before.
#if defined(WAVELANE_BIT_PACKER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WAVELANE_BIT_PACKER_INL_H
#undef WAVELANE_BIT_PACKER_INL_H
#else
#define WAVELANE_BIT_PACKER_INL_H
#endif

#include <cstring>

#include "coding/ht_writers.hpp"
#include "cpu/simd/pack_ops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavelane::HWY_NAMESPACE {

/// A `BitField` in each lane. No bit is set beyond its length.
template <class T>
struct Fields {
  Vec<T> bits;
  Vec<T> lengths;
};

template <class T>
WL_INLINE Fields<T> concatenate(Fields<T> first, Fields<T> second) {
  return {first.bits | shift_left(second.bits, first.lengths), first.lengths + second.lengths};
}

/// Concatenates each even lane and the next.
template <class T, class Wide = hwy::MakeWide<T>>
WL_INLINE Fields<Wide> join_lanes(Fields<T> fields) {
  constexpr int kBits = 8 * sizeof(T);
  const Tag<Wide> d;
  const auto low = hn::Set(d, hwy::LimitsMax<T>());
  const auto bits = hn::BitCast(d, fields.bits);
  const auto lengths = hn::BitCast(d, fields.lengths);
  return concatenate<Wide>({bits & low, lengths & low},
                           {hn::ShiftRight<kBits>(bits), hn::ShiftRight<kBits>(lengths)});
}

template <class T>
WL_INLINE Fields<uint64_t> join_fully(Fields<T> fields) {
  if constexpr (sizeof(T) == 8) {
    return fields;
  } else {
    return join_fully(join_lanes(fields));
  }
}

/// Gives a writer that has had nothing yet `count` plain bits. Between two stuffed bits, the output
/// is the input moved by a fixed number of bits. Whole vectors are read and written.
template <bool kBackward>
void put_plain_bits(const uint8_t* plain, size_t count, LowBitWriter<kBackward>& writer) {
  const Tag<uint64_t> d64;
  const auto bits_at = [&](size_t at) {
    return (plain[at / 8] | plain[at / 8 + 1] << 8) >> at % 8;
  };
  uint8_t* to = writer.next;
  size_t at = 0;
  bool is_short = kBackward && (plain[0] & 0x7F) == 0x7F;
  do {
    if (is_short) {
      if (count - at < 7) break;
      *to++ = uint8_t(bits_at(at) & 0x7F);
      at += 7;
    }
    const int offset = int(at % 8);
    const auto bytes_at = [&](size_t index) HWY_ATTR {
      const uint8_t* from = plain + at / 8 + index;
      return hn::BitCast(
          d8, hn::ShiftRightSame(hn::BitCast(d64, hn::LoadU(d8, from)), offset) |
                  hn::ShiftLeftSame(hn::BitCast(d64, hn::LoadU(d8, from + 1)), 8 - offset));
    };
    size_t run = (count - at) / 8;
    is_short = false;
    for (size_t done = 0; done < run; done += kLanes<uint8_t>) {
      const V8 bytes = bytes_at(done);
      const V8 tested =
          kBackward ? hn::SaturatedAdd(bytes, k8(0x6F)) & (bytes_at(done + 1) | k8(0x80)) : bytes;
      hn::StoreU(bytes, d8, to + done);
      const M8 before_short = hn::Eq(tested, k8(0xFF));
      if (!any(before_short)) continue;
      const size_t found = done + hn::FindKnownFirstTrue(d8, before_short);
      is_short = found < run;
      run = std::min(run, found + 1);
      break;
    }
    to += run;
    at += 8 * run;
  } while (is_short);
  if (to != writer.next) writer.last = to[-1];
  writer.next = to;
  writer.put({bits_at(at) & ((1U << (count - at)) - 1), int(count - at)});
}

class BitPacker {
 public:
  /// `room` holds the plain stream and four vectors more. The stream opens with `first`.
  WL_INLINE explicit BitPacker(uint64_t* room, BitField first = {})
      : room_(room), next_(room + 1), count_(k64(first.length)), sum_(k64(first.bits)) {
    room[0] = 0;
  }

  WL_INLINE void put(Fields<uint64_t> fields) {
    const V64 ends = prefix_sums(fields.lengths) + count_;
    const V64 starts = ends - fields.lengths;
    const V64 kept = fields.bits << (starts & k64(63));
    const V64 spilled = hn::ShiftRight<1>(fields.bits) >> hn::AndNot(starts, k64(63));
    const V64 sums = prefix_sums(kept | spilled) + sum_;
    next_ += store_marked(sums - spilled, hn::TestBit(starts ^ ends, k64(64)), next_);
    count_ = broadcast_last(ends);
    sum_ = broadcast_last(sums);
  }

  /// Short fields are first joined, which costs less than to place them.
  WL_INLINE void put(Fields<uint64_t> first, Fields<uint64_t> second) {
    const Fields<uint64_t> even{hn::ConcatEven(d_, second.bits, first.bits),
                                hn::ConcatEven(d_, second.lengths, first.lengths)};
    const Fields<uint64_t> odd{hn::ConcatOdd(d_, second.bits, first.bits),
                               hn::ConcatOdd(d_, second.lengths, first.lengths)};
    if (hn::AllTrue(d_, small_less(even.lengths + odd.lengths, k64(64))))
      return put(concatenate(even, odd));
    put(first);
    put(second);
  }

  template <bool kBackward>
  WL_INLINE void finish(LowBitWriter<kBackward>& writer) {
    *next_ = hn::GetLane(sum_);
    for (uint64_t* word = room_; word < next_; word += kLanes<uint64_t>)
      hn::Store(hn::LoadU(d_, word + 1) - hn::Load(d_, word), d_, word);
    put_plain_bits(reinterpret_cast<const uint8_t*>(room_), hn::GetLane(count_), writer);
  }

 private:
  using V64 = Vec<uint64_t>;
  static constexpr Tag<uint64_t> d_{};

  uint64_t* room_;
  uint64_t* next_;  ///< For the running sum at the next word's end.
  V64 count_;       ///< The bits so far, in every lane,
  V64 sum_;         ///< and the sum of their fields.
};

/// The same for fields that come one at a time.
class SerialPacker {
 public:
  explicit SerialPacker(uint64_t* room) : room_(reinterpret_cast<uint8_t*>(room)) { room[0] = 0; }

  void put(BitField field) {
    const size_t offset = count_ % 8;
    pending_ |= uint64_t{field.bits} << offset;
    std::memcpy(room_ + count_ / 8, &pending_, sizeof pending_);
    pending_ >>= (offset + field.length) & ~size_t{7};
    count_ += field.length;
  }

  template <bool kBackward>
  WL_INLINE void finish(LowBitWriter<kBackward>& writer) {
    put_plain_bits(room_, count_, writer);
  }

 private:
  uint8_t* room_;
  uint64_t pending_ = 0;
  size_t count_ = 0;
};

}  // namespace wavelane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
