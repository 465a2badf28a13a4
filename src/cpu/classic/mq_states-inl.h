// What the MQ decoder and encoder (T.800 annex C) share, with a block in each byte lane.
//
// Contexts and decisions are in byte lanes. The registers need 16 bits, so they are in two halves:
// half 0 has the lower eight lanes of each 128-bit block, and half 1 the upper eight.
//
// A context's state is its row of table C.2, with the more probable symbol in bit 7.
#if defined(WAVELANE_MQ_STATES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WAVELANE_MQ_STATES_INL_H
#undef WAVELANE_MQ_STATES_INL_H
#else
#define WAVELANE_MQ_STATES_INL_H
#endif

#include <bit>

#include "coding/classic_rules.hpp"
#include "cpu/simd/ops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavelane::HWY_NAMESPACE {

struct HalfLane {
  size_t half;
  size_t index;
};

constexpr HalfLane half_lane(size_t lane) { return {lane / 8 % 2, lane / 16 * 8 + lane % 8}; }

/// Also a state of its own, whose entries are zero: a Qe of 0 changes nothing.
constexpr size_t kStates = kMqStates.size();
constexpr ByteTable kQeLow = make_table(kStates, [](int s) { return kMqStates[s].qe; });
constexpr ByteTable kQeHigh = make_table(kStates, [](int s) { return kMqStates[s].qe >> 8; });
constexpr ByteTable kQeShift =
    make_table(kStates, [](int s) { return std::countl_zero(kMqStates[s].qe); });
constexpr ByteTable kMpsChange =
    make_table(kStates, [](int s) { return kMqStates[s].after_mps - s; });
constexpr ByteTable kLpsChange = make_table(
    kStates, [](int s) { return kMqStates[s].after_lps - s + (kMqStates[s].switches ? 128 : 0); });

/// Renormalises what Qe leaves of the interval. That is at least 0x8000 - 0x5601: two shifts at
/// most.
WL_INLINE V16 shift_of_rest(V16 rest) { return hn::SaturatedSub(k16(2), hn::ShiftRight<14>(rest)); }

}  // namespace wavelane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
