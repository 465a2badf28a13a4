// The group operations of the kernels: all that differs between platforms. A group is 32 lanes, and
// every lane of a group must reach each call that takes a `Thread`.
//
// A kernel is a class with these members:
//
//   kLanesCommunicate   whether it makes any such call
//   Shared              the memory of one group
//   run(launch, thread, shared)
//
// One that names a type `Lookup` gets that part of the `Tables` as a fourth argument, in group
// memory, where lanes can index it each their own way at no cost.
#pragma once

#include "base/portable.hpp"

#if defined(__CUDACC__)
#define WL_KERNEL_FN __device__ __forceinline__

#else
#include <bit>
#include <cstring>
#define WL_KERNEL_FN inline
#endif

namespace wavelane::gpu {

constexpr int kGroupSize = 32;

struct Thread {
  uint32_t group;
  int lane;
};

#if defined(__CUDACC__)

constexpr uint32_t kAllLanes = 0xFFFFFFFF;

/// Makes each lane's writes visible to the others.
WL_KERNEL_FN void barrier(Thread) { __syncwarp(); }

/// The value in the lane before; the first gets its own.
template <class T>
WL_KERNEL_FN T from_previous_lane(Thread, T value) {
  return __shfl_up_sync(kAllLanes, value, 1);
}

/// The value in the lane after; the last gets its own.
template <class T>
WL_KERNEL_FN T from_next_lane(Thread, T value) {
  return __shfl_down_sync(kAllLanes, value, 1);
}

/// The sum over the lanes before this one. `total` gets the sum over all.
WL_KERNEL_FN uint32_t sum_before(Thread thread, uint32_t value, WL_THREAD uint32_t& total) {
  uint32_t sum = value;
  WL_UNROLL
  for (int distance = 1; distance < kGroupSize; distance *= 2) {
    const uint32_t earlier = __shfl_up_sync(kAllLanes, sum, distance);
    if (thread.lane >= distance) sum += earlier;
  }
  total = __shfl_sync(kAllLanes, sum, kGroupSize - 1);
  return sum - value;
}

WL_KERNEL_FN bool in_any_lane(Thread, bool value) { return __any_sync(kAllLanes, value) != 0; }

/// Lanes may set bits of one word at once.
WL_KERNEL_FN void set_bits(WL_GROUP uint32_t* word, uint32_t bits) { atomicOr(word, bits); }

/// Up to 32 bits of `high` and `low`, from bit `first` modulo 32.
WL_KERNEL_FN uint32_t bit_field(uint32_t low, uint32_t high, uint32_t first, uint32_t count) {
  return __funnelshift_r(low, high, first) & __funnelshift_lc(0xFFFFFFFF, 0, count);
}

WL_KERNEL_FN void round_to_even(float value, WL_THREAD int32_t& out) {
  out = __float2int_rn(value);
}
WL_KERNEL_FN void round_to_even(float value, WL_THREAD int64_t& out) { out = __float2ll_rn(value); }
WL_KERNEL_FN float float_of_bits(int32_t bits) { return __int_as_float(bits); }

#else

/// Defined by the emulated device. Waits for the whole group, and returns every lane's `value`.
const uint64_t* exchange(int lane, uint64_t value);

inline void barrier(Thread thread) { exchange(thread.lane, 0); }

template <class T>
T from_lane(Thread thread, T value, int lane) {
  uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  std::memcpy(&value, exchange(thread.lane, bits) + lane, sizeof value);
  return value;
}

template <class T>
T from_previous_lane(Thread thread, T value) {
  return from_lane(thread, value, larger(thread.lane - 1, 0));
}

template <class T>
T from_next_lane(Thread thread, T value) {
  return from_lane(thread, value, smaller(thread.lane + 1, kGroupSize - 1));
}

inline uint32_t sum_before(Thread thread, uint32_t value, uint32_t& total) {
  const uint64_t* values = exchange(thread.lane, value);
  uint32_t before = 0;
  total = 0;
  for (int lane = 0; lane < kGroupSize; total += uint32_t(values[lane++])) {
    if (lane == thread.lane) before = total;
  }
  return before;
}

inline bool in_any_lane(Thread thread, bool value) {
  uint32_t total = 0;
  sum_before(thread, value ? 1 : 0, total);
  return total != 0;
}

inline void set_bits(uint32_t* word, uint32_t bits) { *word |= bits; }

inline uint32_t bit_field(uint32_t low, uint32_t high, uint32_t first, uint32_t count) {
  return uint32_t((low | uint64_t{high} << 32) >> first % 32 & ((uint64_t{1} << count) - 1));
}

template <class Integer>
void round_to_even(float value, Integer& out) {
  out = Integer(__builtin_llrintf(value));
}

inline float float_of_bits(int32_t bits) { return std::bit_cast<float>(bits); }

#endif

}  // namespace wavelane::gpu
