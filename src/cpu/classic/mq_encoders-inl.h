// The MQ encoder (T.800 C.2) in every byte lane. Each lane codes its own string of symbols, so no
// lane waits for another's pass or plane.
//
//   shifted[2] | shifted[1] | shifted[0] | low      C, in 16-bit pieces that shift left as one.
//
// The bits that have left `low` are handed over after each chunk of symbols, with their carry.
#if defined(WAVELANE_MQ_ENCODERS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WAVELANE_MQ_ENCODERS_INL_H
#undef WAVELANE_MQ_ENCODERS_INL_H
#else
#define WAVELANE_MQ_ENCODERS_INL_H
#endif

#include "cpu/classic/codeword.hpp"
#include "cpu/classic/mq_states-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavelane::HWY_NAMESPACE {

class MqEncoders {
 public:
  static constexpr size_t kCount = kLanes<uint8_t>;

  /// For each lane, in the order of `half_lane`: its new bits, and in bits 48-63 how many they are.
  using Output = std::array<std::array<uint64_t, kLanes<uint16_t>>, 2>;

  WL_INLINE MqEncoders() {
    std::fill_n(states_, kLabels, k8(kStates));
    std::fill_n(intervals_, 2, k16(MqRegisters().interval));
    std::fill_n(lows_, 2, k16(0));
  }

  void reset_contexts(size_t lane) {
    for (int context = 0; context < kContextCount; ++context) {
      reinterpret_cast<uint8_t*>(&states_[symbol(context)])[lane] = uint8_t(initial_state(context));
    }
  }

  MqRegisters registers(size_t lane) {
    MqRegisters own;
    std::memcpy(&own.interval, piece(intervals_, lane), sizeof own.interval);
    std::memcpy(&own.low, piece(lows_, lane), sizeof own.low);
    return own;
  }

  void set_registers(size_t lane, MqRegisters own) {
    std::memcpy(piece(intervals_, lane), &own.interval, sizeof own.interval);
    std::memcpy(piece(lows_, lane), &own.low, sizeof own.low);
  }

  /// Codes a symbol of every lane for each vector. Returns false, and has changed nothing, if some
  /// lane's bits would not fit; those of three symbols always do.
  HWY_NOINLINE bool encode(const V8* symbols, size_t count, Output& out) {
    V8 states[kLabels];
#pragma GCC unroll 20
    for (size_t label = 0; label < kLabels; ++label) states[label] = states_[label];
    Registers lower{intervals_[0], lows_[0], {k16(0), k16(0), k16(0)}, k16(0)};
    Registers upper{intervals_[1], lows_[1], {k16(0), k16(0), k16(0)}, k16(0)};
    for (size_t i = 0; i < count; ++i) step(symbols[i], states, lower, upper);
    if (any(small_less(k16(Codeword::kMostAppended), hn::Max(lower.count, upper.count)))) {
      return false;
    }
#pragma GCC unroll 20
    for (size_t label = 0; label < kLabels; ++label) states_[label] = states[label];
    commit(lower, 0, out);
    commit(upper, 1, out);
    return true;
  }

 private:
  static constexpr size_t kLabels = kContextCount + 1;  ///< As in symbols.

  struct Registers {
    V16 interval;
    V16 low;
    V16 shifted[3];
    V16 count;  ///< Of the shifted bits.

    /// The top bit of `qe_shift` marks the less probable symbol. Returns what Qe left of A.
    WL_INLINE V16 step(V16 qe, V16 qe_shift) {
      const V16 rest = interval - qe;
      const M16 in_qe = hn::Xor(top_bit(qe_shift), hn::Lt(rest, qe));
      const V16 bits = hn::IfThenElse(in_qe, qe_shift & k16(15), shift_of_rest(rest));
      const LaneShift shift(bits);
      interval = shift(hn::IfThenElse(in_qe, qe, rest));
      V16 sum[4] = {low + hn::IfThenZeroElse(in_qe, qe)};
      M16 carry = hn::Lt(sum[0], low);
      low = shift(sum[0]);
#pragma GCC unroll 3
      for (size_t i = 0; i < 3; ++i) {
        sum[i + 1] = add_if(carry, shifted[i], k16(1));
        carry = hn::And(carry, hn::Eq(shifted[i], k16(0xFFFF)));
        shifted[i] = shift(sum[i + 1], sum[i]);
      }
      count += bits;
      return rest;
    }
  };

  // The states form a table of four columns. A lane's column is taken out, the state in its row is
  // changed, and the column is put back: far fewer comparisons than one for each state.
  WL_INLINE static void step(V8 symbols, V8 (&states)[kLabels], Registers& lower,
                             Registers& upper) {
    constexpr size_t kRows = kLabels / 4;
    const auto is = [&](int field, size_t value)
                        HWY_ATTR { return hn::Eq(symbols & k8(field), k8(int(value))); };
    V8 column[kRows];
    V8 state = k8(0);
#pragma GCC unroll 5
    for (size_t row = 0; row < kRows; ++row) {
      const V8* own = states + 4 * row;
      const M8 odd = hn::TestBit(symbols, k8(1));
      column[row] = hn::IfThenElse(hn::TestBit(symbols, k8(2)), hn::IfThenElse(odd, own[3], own[2]),
                                   hn::IfThenElse(odd, own[1], own[0]));
      state = row == 0 ? column[0] : hn::IfThenElse(is(28, 4 * row), column[row], state);
    }

    const V8 less_probable = state ^ symbols;
    const V8 qe_low = lookup<kStates>(kQeLow, state);
    const V8 qe_high = lookup<kStates>(kQeHigh, state);
    const V8 qe_shift = lookup<kStates>(kQeShift, state);
    const V8 rest =
        join_halves(lower.step(lower_half(qe_low, qe_high), lower_half(qe_shift, less_probable)),
                    upper.step(upper_half(qe_low, qe_high), upper_half(qe_shift, less_probable)));
    const M8 is_lps = top_bit(less_probable);
    const V8 change = hn::IfThenElse(is_lps, lookup<kStates>(kLpsChange, state),
                                     lookup<kStates>(kMpsChange, state));
    state = hn::IfThenElse(top_bit(hn::AndNot(less_probable, rest)), state, state + change);

#pragma GCC unroll 5
    for (size_t row = 0; row < kRows; ++row) {
      const V8 changed = hn::IfThenElse(is(28, 4 * row), state, column[row]);
#pragma GCC unroll 4
      for (size_t i = 0; i < 4; ++i) {
        const size_t label = 4 * row + i;
        if (label == 0 || label == symbol(kUniformContext)) continue;  // These never change.
        states[label] = hn::IfThenElse(is(3, i), changed, states[label]);
      }
    }
  }

  WL_INLINE void commit(const Registers& own, size_t half, Output& out) {
    intervals_[half] = own.interval;
    lows_[half] = own.low;
    alignas(kAlignment) uint16_t pieces[4 * kLanes<uint16_t>];
    hn::StoreInterleaved4(own.shifted[0], own.shifted[1], own.shifted[2], own.count, d16, pieces);
    std::memcpy(out[half].data(), pieces, sizeof pieces);
  }

  static uint8_t* piece(V16 (&halves)[2], size_t lane) {
    return reinterpret_cast<uint8_t*>(&halves[half_lane(lane).half]) + 2 * half_lane(lane).index;
  }

  V8 states_[kLabels];
  V16 intervals_[2];
  V16 lows_[2];
};

}  // namespace wavelane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
