// One level of wavelet synthesis (T.800 F.3), both directions in registers.
//
// Each lane takes two pairs of columns, and the group walks down the rows. Across, lifting takes
// what it lacks from the lanes each side, so the first and last lanes only serve their neighbours.
// Down, it is a recurrence on saved registers, which the first rows only warm up. The operations
// are the CPU's, in the same order.
#pragma once

#include "coding/transforms.hpp"
#include "gpu/kernels/dialect.hpp"
#include "gpu/kernels/items.hpp"

namespace wavelane::gpu {

// The two halves of a lifting round. `sides` is the sum of the sample's neighbours.
template <class T>
WL_KERNEL_FN T lift_even(int /*round*/, T low, T sides) {
  return low - ((sides + 2) >> 2);
}
template <class T>
WL_KERNEL_FN T lift_odd(int /*round*/, T high, T sides) {
  return high + (sides >> 1);
}
WL_KERNEL_FN float lift_even(int round, float low, float sides) {
  return low - (round == 0 ? kDelta : kBeta) * sides;
}
WL_KERNEL_FN float lift_odd(int round, float high, float sides) {
  return high - (round == 0 ? kGamma : kAlpha) * sides;
}

/// `Word` is wide enough for a sample of any of the level's bands.
template <class T, class Word, bool kReversible>
class WaveletKernel {
  static constexpr int kRounds = lifting_delay(kReversible);
  static constexpr int kSteps = kLevelGroupPairs + 2 * kRounds;
  static constexpr uint32_t kOutside = 0xFFFFFFFF;

 public:
  static constexpr bool kLanesCommunicate = true;
  struct Shared {
    /// The address of each band's row at each step, and at one more; 0 where it has none.
    alignas(16) uint64_t rows[kSteps + 1][4];
  };

  WL_KERNEL_FN static void run(WL_THREAD const Launch& launch, Thread thread,
                               WL_GROUP Shared& shared) {
    WL_DEVICE const LevelItem& item = launch.item_of_group<LevelItem>(thread.group);
    const uint32_t group = thread.group - item.first_group;
    const Box box = item.out.box;
    const int64_t x =
        kLaneColumns * (box.x0 / kLaneColumns +
                        int64_t{group % item.groups_across} * kLevelGroupLanes + thread.lane - 1);
    const int64_t top = 2 * (box.y0 / 2 + int64_t{group / item.groups_across} * kLevelGroupPairs);
    const int end_row = int(smaller<int64_t>(box.y1 - top, 2 * kLevelGroupPairs));
    const int first_row = top < box.y0 ? 1 : 0;
    const int steps = (end_row + 1) / 2 + 2 * kRounds;

    const Bands bands(item, x);
    if (thread.lane <= kSteps) {
      find_rows(launch, item, top + 2 * (thread.lane - kRounds), thread.lane < steps,
                shared.rows[thread.lane]);
    }
    barrier(thread);

    const bool stores = thread.lane > 0 && thread.lane <= kLevelGroupLanes && x < box.x1;
    const auto row_size = int64_t(sizeof(T) * item.out.stride);
    const uint64_t corner =
        item.out.offset + (top - box.y0) * row_size + (x - box.x0) * int64_t{sizeof(T)};
    Row saved[2 * kRounds] = {};
    Words ahead = bands.fetch(launch, shared.rows[0]);
    for (int step = 0; step < steps; ++step) {
      Row rows[2];
      bands.convert(ahead, rows);
      ahead = bands.fetch(launch, shared.rows[step + 1]);
      lift_across(thread, rows[0].values);
      lift_across(thread, rows[1].values);
      lift_down(rows, saved);
      WL_UNROLL
      for (int i = 0; i < 2; ++i) {
        const int y = 2 * (step - 2 * kRounds) + i;
        if (stores && y >= first_row && y < end_row)
          *launch.at<Row>(kWork, corner + y * row_size) = rows[i];
      }
    }
  }

 private:
  using Row = Run<T, kLaneColumns>;

  /// A lane's samples of one step as they are stored: band after band, two of each.
  struct Words {
    Word values[4][2];
  };

  /// A lane's columns of the four bands.
  class Bands {
   public:
    WL_KERNEL_FN Bands(WL_DEVICE const LevelItem& item, int64_t x) {
      WL_UNROLL
      for (int i = 0; i < kLaneColumns; ++i) {
        const int64_t column = mirror(x + i, item.resolution.x0, item.resolution.x1) >> 1;
        WL_UNROLL
        for (int band = i % 2; band < 4; band += 2) {
          const Box box = item.bands[band].box;
          columns_[band][i / 2] =
              column >= box.x0 && column < box.x1 ? uint32_t(column - box.x0) : kOutside;
        }
      }
      WL_UNROLL
      for (int band = 0; band < 4; ++band) {
        scales_[band] = item.bands[band].scale;
        storages_[band] = item.bands[band].storage;
      }
    }

    WL_KERNEL_FN Words fetch(WL_THREAD const Launch& launch, WL_GROUP const uint64_t* rows) const {
      Words words = {};
      WL_UNROLL
      for (int i = 0; i < 8; ++i) {
        const int band = i / 2;
        const uint32_t column = columns_[band][i % 2];
        if (rows[band] == 0 || column == kOutside) continue;
        words.values[band][i % 2] = sizeof(Word) == 8 && storages_[band] == kInt64
                                        ? Word(launch.at<int64_t>(kAbsolute, rows[band])[column])
                                        : launch.at<int32_t>(kAbsolute, rows[band])[column];
      }
      return words;
    }

    /// Interleaves them, as a low and a high row.
    WL_KERNEL_FN void convert(WL_THREAD const Words& words, WL_THREAD Row* rows) const {
      WL_UNROLL
      for (int i = 0; i < 8; ++i) {
        const int band = i / 2;
        const Word word = words.values[band][i % 2];
        T value = T(word);
        if constexpr (!kReversible) {
          if (storages_[band] == kFloat) value = float_of_bits(int32_t(word));
          value *= scales_[band];
          if (band == kLL) value *= kLowGain * kLowGain;
        }
        rows[band / 2].values[2 * (i % 2) + band % 2] = value;
      }
    }

   private:
    uint32_t columns_[4][2];
    float scales_[4];
    Storage storages_[4];
  };

  /// For the pair of rows from `y`.
  WL_KERNEL_FN static void find_rows(WL_THREAD const Launch& launch,
                                     WL_DEVICE const LevelItem& item, int64_t y, bool needed,
                                     WL_GROUP uint64_t* rows) {
    WL_UNROLL
    for (int band = 0; band < 4; ++band) {
      const Surface surface = item.bands[band];
      const int64_t row = mirror(y + band / 2, item.resolution.y0, item.resolution.y1) >> 1;
      rows[band] = needed && row >= surface.box.y0 && row < surface.box.y1
                       ? launch.address_of(surface.buffer, surface.offset) +
                             (row - surface.box.y0) * surface.stride * sample_size(surface.storage)
                       : 0;
    }
  }

  WL_KERNEL_FN static void lift_across(Thread thread, WL_THREAD T* row) {
    WL_UNROLL
    for (int round = 0; round < kRounds; ++round) {
      row[0] = lift_even(round, row[0], from_previous_lane(thread, row[3]) + row[1]);
      row[2] = lift_even(round, row[2], row[1] + row[3]);
      row[1] = lift_odd(round, row[1], row[0] + row[2]);
      row[3] = lift_odd(round, row[3], row[2] + from_next_lane(thread, row[0]));
    }
  }

  /// Takes a low and a high row, and gives the even and odd rows that lie `kRounds` pairs back.
  WL_KERNEL_FN static void lift_down(WL_THREAD Row* rows, WL_THREAD Row* saved) {
    WL_UNROLL
    for (int round = 0; round < kRounds; ++round) {
      WL_UNROLL
      for (int i = 0; i < kLaneColumns; ++i) {
        WL_THREAD T& last_high = saved[2 * round].values[i];
        WL_THREAD T& last_even = saved[2 * round + 1].values[i];
        const T high = rows[1].values[i];
        const T even = lift_even(round, rows[0].values[i], last_high + high);
        rows[0].values[i] = last_even;
        rows[1].values[i] = lift_odd(round, last_high, last_even + even);
        last_high = high;
        last_even = even;
      }
    }
  }
};

}  // namespace wavelane::gpu
