// One level of wavelet synthesis (T.800 F.3), both directions in registers.
//
// Each lane takes one pair of columns, and the group walks down the rows. Lifting is a recurrence
// that needs only the previous pair: across, that is the previous lane; down, a saved register. The
// first lanes and the first rows only warm it up. The operations are the CPU's, in the same order.
#pragma once

#include "coding/transforms.hpp"
#include "gpu/kernels/surface.hpp"

namespace wavelane::gpu {

template <class T>
struct Across {
  Thread thread;

  WL_KERNEL_FN T before(int /*slot*/, T value) const { return from_previous_lane(thread, value); }
};

template <class T>
struct Down {
  T saved[4];

  WL_KERNEL_FN T before(int slot, T value) {
    const T above = saved[slot];
    saved[slot] = value;
    return above;
  }
};

template <class T, class Direction>
WL_KERNEL_FN void lift(WL_THREAD T& low, WL_THREAD T& high, WL_THREAD Direction& direction) {
  const T odd = direction.before(0, high);
  const T even = low - ((odd + high + 2) >> 2);
  low = direction.before(1, even);
  high = odd + ((low + even) >> 1);
}

template <class Direction>
WL_KERNEL_FN void lift(WL_THREAD float& low, WL_THREAD float& high,
                       WL_THREAD Direction& direction) {
  WL_UNROLL
  for (int step = 0; step < 4; step += 2) {
    const float odd = direction.before(step, high);
    const float even = low - (step == 0 ? kDelta : kBeta) * (odd + high);
    low = direction.before(step + 1, even);
    high = odd - (step == 0 ? kGamma : kAlpha) * (low + even);
  }
}

/// Pairs of columns that one group makes.
WL_FN constexpr int level_group_pairs(bool reversible) {
  return kGroupSize - 2 * lifting_delay(reversible);
}

template <class T, bool kReversible>
class WaveletKernel {
 public:
  static constexpr bool kLanesCommunicate = true;
  struct Shared {};

  WL_KERNEL_FN static void run(WL_THREAD const Launch& launch, Thread thread,
                               WL_GROUP Shared& /*shared*/) {
    constexpr int kDelay = lifting_delay(kReversible);
    WL_DEVICE const LevelItem& item = launch.item_of_group<LevelItem>(thread.group);
    const uint32_t group = thread.group - item.first_group;
    const Box box = item.out.box;
    const Box edges = item.resolution;
    const int64_t column = box.x0 / 2 +
                           int64_t(group % item.groups_across) * level_group_pairs(kReversible) +
                           thread.lane - kDelay;
    const int64_t first_row = box.y0 / 2 + int64_t(group / item.groups_across) * kLevelGroupPairs;
    const int64_t end_row = smaller(first_row + kLevelGroupPairs, (int64_t{box.y1} + 1) / 2);
    const int64_t low_x = mirror(2 * column, edges.x0, edges.x1) >> 1;
    const int64_t high_x = mirror(2 * column + 1, edges.x0, edges.x1) >> 1;

    Across<T> across{thread};
    Down<T> left{};
    Down<T> right{};
    for (int64_t row = first_row - kDelay; row < end_row + kDelay; ++row) {
      const int64_t low_y = mirror(2 * row, edges.y0, edges.y1) >> 1;
      const int64_t high_y = mirror(2 * row + 1, edges.y0, edges.y1) >> 1;
      T samples[4];
      WL_UNROLL
      for (int i = 0; i < 4; ++i)
        samples[i] =
            load<T>(launch, item.bands[i], i % 2 == 0 ? low_x : high_x, i < 2 ? low_y : high_y);
      if constexpr (!kReversible) samples[kLL] *= kLowGain * kLowGain;
      lift(samples[0], samples[1], across);
      lift(samples[2], samples[3], across);
      if (thread.lane < 2 * kDelay) continue;
      lift(samples[0], samples[2], left);
      lift(samples[1], samples[3], right);
      if (row < first_row + kDelay) continue;
      WL_UNROLL
      for (int i = 0; i < 4; ++i) {
        const int64_t x = 2 * (column - kDelay) + i % 2;
        const int64_t y = 2 * (row - kDelay) + i / 2;
        if (x < box.x0 || x >= box.x1 || y < box.y0 || y >= box.y1) continue;
        launch.at<T>(kWork,
                     item.out.offset)[uint64_t(y - box.y0) * item.out.stride + (x - box.x0)] =
            samples[i];
      }
    }
  }
};

}  // namespace wavelane::gpu
