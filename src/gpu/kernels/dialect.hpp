// The group operations of the kernels: all that differs between platforms. A group is 32 lanes, and
// every lane of a group must reach each of these calls.
#pragma once

#include "base/portable.hpp"

#if defined(__CUDACC__)
#define WL_KERNEL_FN __device__ __forceinline__

#else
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

/// The value in the lane before; undefined in the first.
template <class T>
WL_KERNEL_FN T from_previous_lane(Thread, T value) {
  return __shfl_up_sync(kAllLanes, value, 1);
}

/// The sum over the lanes before this one. `total` gets the sum over all.
WL_KERNEL_FN uint32_t sum_before(Thread thread, uint32_t value, WL_THREAD uint32_t& total) {
  uint32_t sum = value;
  for (int distance = 1; distance < kGroupSize; distance *= 2) {
    const uint32_t earlier = __shfl_up_sync(kAllLanes, sum, distance);
    if (thread.lane >= distance) sum += earlier;
  }
  total = __shfl_sync(kAllLanes, sum, kGroupSize - 1);
  return sum - value;
}

WL_KERNEL_FN int64_t round_to_even(float value) { return __float2ll_rn(value); }

#else

/// Defined by the emulated device. Waits for the whole group, and returns every lane's `value`.
const uint64_t* exchange(int lane, uint64_t value);

inline void barrier(Thread thread) { exchange(thread.lane, 0); }

template <class T>
T from_previous_lane(Thread thread, T value) {
  uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  std::memcpy(&value, exchange(thread.lane, bits) + larger(thread.lane - 1, 0), sizeof value);
  return value;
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

inline int64_t round_to_even(float value) { return __builtin_llrintf(value); }

#endif

}  // namespace wavelane::gpu
