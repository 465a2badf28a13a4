// The MQ decoder (T.800 annex C), and the raw decoder of the bypass style, in every byte lane.
//
// A decision is bit 7 of the result, and means nothing in a lane that is not active.
#if defined(WAVELANE_MQ_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WAVELANE_MQ_LANES_INL_H
#undef WAVELANE_MQ_LANES_INL_H
#else
#define WAVELANE_MQ_LANES_INL_H
#endif

#include "cpu/classic/mq_states-inl.h"
#include "cpu/simd/lane_bits-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavelane::HWY_NAMESPACE {

class MqLanes {
 public:
  static constexpr bool kRaw = false;

  MqLanes() = default;
  WL_INLINE explicit MqLanes(LaneFeed (&feeds)[2])
      : lower_{k16(0x8000), LaneBits(feeds[0], 15)}, upper_{k16(0x8000), LaneBits(feeds[1], 15)} {}

  /// One decision in the context `states[context]`.
  template <size_t kCount>
  WL_INLINE V8 decode(V8 (&states)[kCount], V8 context, M8 active) {
    V8 picked[3] = {k8(0), k8(0), k8(0)};  // Three short chains, for latency.
#pragma GCC unroll 9
    for (size_t i = 0; i < kCount; ++i) {
      picked[i % 3] = hn::IfThenElse(hn::Eq(context, k8(int(i))), states[i], picked[i % 3]);
    }
    V8 state = hn::Or3(picked[0], picked[1], picked[2]);
    const V8 decision = decode(state, active);
#pragma GCC unroll 9
    for (size_t i = 0; i < kCount; ++i) {
      states[i] = hn::IfThenElse(hn::Eq(context, k8(int(i))), state, states[i]);
    }
    return decision;
  }

  WL_INLINE V8 decode(V8& state, M8 active) {
    // A lane that is not active gets a Qe of 0, which changes nothing.
    const V8 qe_low = hn::IfThenElseZero(active, lookup<kStates>(kQeLow, state));
    const V8 qe_high = hn::IfThenElseZero(active, lookup<kStates>(kQeHigh, state));
    const V8 qe_shift = lookup<kStates>(kQeShift, state);
    const V8 event =
        join_halves(lower_.step(lower_half(qe_low, qe_high), lower_half(qe_shift, k8(0))),
                    upper_.step(upper_half(qe_low, qe_high), upper_half(qe_shift, k8(0))));
    const V8 decision = state ^ event;
    const V8 change = hn::IfThenElse(top_bit(event), lookup<kStates>(kLpsChange, state),
                                     lookup<kStates>(kMpsChange, state));
    state = add_if(nonzero(event), state, change);
    LaneBits::top_up(lower_.code, upper_.code);
    return decision;
  }

 private:
  struct Registers {
    V16 interval;   ///< A.
    LaneBits code;  ///< Its head is the upper half of C.

    /// Returns the renormalisation's shift, negated for the less probable symbol.
    WL_INLINE V16 step(V16 qe, V16 qe_shift) {
      const V16 rest = interval - qe;
      const M16 in_qe = hn::Lt(code.head, qe);
      const M16 less_probable = hn::Xor(in_qe, hn::Lt(rest, qe));
      const V16 count = hn::IfThenElse(in_qe, qe_shift, shift_of_rest(rest));
      const LaneShift shift(count);
      interval = shift(hn::IfThenElse(in_qe, qe, rest));
      code.head = hn::Min(code.head, code.head - qe);
      code.skip(count, shift);
      return hn::IfThenElse(less_probable, k16(0) - count, count);
    }
  };

  Registers lower_;
  Registers upper_;
};

class RawLanes {
 public:
  static constexpr bool kRaw = true;

  RawLanes() = default;
  WL_INLINE explicit RawLanes(LaneFeed (&feeds)[2]) : lower_(feeds[0], 16), upper_(feeds[1], 16) {}

  template <size_t kCount>
  WL_INLINE V8 decode(V8 (&/*states*/)[kCount], V8 /*context*/, M8 active) {
    const V8 bits = join_halves(lower_.head, upper_.head);
    const V8 count = hn::IfThenElseZero(active, k8(1));
    lower_.skip(lower_half(count, k8(0)));
    upper_.skip(upper_half(count, k8(0)));
    LaneBits::top_up(lower_, upper_);
    return bits;
  }

 private:
  LaneBits lower_;
  LaneBits upper_;
};

}  // namespace wavelane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
