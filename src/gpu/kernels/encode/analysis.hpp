// One level of wavelet analysis (T.800 F.4), both directions in registers.
//
// Lanes share the columns as they do in synthesis, and the group walks down the rows. The
// operations are the CPU's, in the same order.
#pragma once

#include "coding/runs.hpp"
#include "coding/transforms.hpp"
#include "gpu/kernels/encode/readers.hpp"

namespace wavelane::gpu {

// The two halves of a lifting round. `sides` is the sum of the sample's neighbours.
WL_KERNEL_FN int32_t split_odd(int /*round*/, int32_t odd, int32_t sides) {
  return odd - (sides >> 1);
}
WL_KERNEL_FN int32_t split_even(int /*round*/, int32_t even, int32_t sides) {
  return even + ((sides + 2) >> 2);
}
WL_KERNEL_FN float split_odd(int round, float odd, float sides) {
  return odd + (round == 0 ? kAlpha : kGamma) * sides;
}
WL_KERNEL_FN float split_even(int round, float even, float sides) {
  return even + (round == 0 ? kBeta : kDelta) * sides;
}

template <class T, bool kReversible, class Reader>
class SplitKernel {
  static constexpr int kPlanes = Reader::kPlanes;
  static constexpr int kRounds = lifting_delay(kReversible);

 public:
  static constexpr bool kLanesCommunicate = true;
  struct Shared {};

  WL_KERNEL_FN static void run(WL_THREAD const Launch& launch, Thread thread,
                               WL_GROUP Shared& /*shared*/) {
    WL_DEVICE const SplitItem& item = launch.item_of_group<SplitItem>(thread.group);
    const uint32_t group = thread.group - item.first_group;
    const Axis across(item.box.x0, item.box.x1, kLaneColumns);
    const Axis down(item.box.y0, item.box.y1, 2);
    const int x =
        kLaneColumns * (int(group % item.groups_across) * kLevelGroupLanes + thread.lane - 1);
    const int first = int(group / item.groups_across) * item.group_pairs;
    const int end = smaller(first + item.group_pairs, (down.end + 1) / 2);
    const bool stores = thread.lane > 0 && thread.lane <= kLevelGroupLanes;

    LaneColumns columns{{},
                        across.has(x) && across.has(x + kLaneColumns - 1),
                        across.has(x - kLaneColumns) && across.has(x + 2 * kLaneColumns - 1)};
    WL_UNROLL
    for (int i = 0; i < kLaneColumns; ++i) columns.values[i] = across.source(x + i);
    Reader reader(launch, item, columns);
    const Strip strip{across, down, x, first, end, stores};
    if (item.splits) {
      split(launch, thread, &item, strip, reader);
    } else if (stores) {
      copy(launch, &item, strip, reader);
    }
    if (!reader.in_range()) *launch.at<uint32_t>(kInput, item.out_of_range) = 1;
  }

 private:
  using Row = LaneRow<T>;

  /// One side of a box, moved back by a multiple of `unit` to near the origin.
  struct Axis {
    int begin;
    int end;

    WL_KERNEL_FN Axis(uint32_t low, uint32_t high, uint32_t unit)
        : begin(int(low % unit)), end(begin + int(high - low)) {}

    WL_KERNEL_FN bool has(int position) const { return position >= begin && position < end; }
    /// The first of the low or of the high coefficients.
    WL_KERNEL_FN int first_of(int high) const { return (begin + 1 - high) / 2; }
    /// Such a sample is half its high coefficient, as it would be between zeros (T.800 F.4.8).
    WL_KERNEL_FN bool is_lone_odd() const { return end - begin == 1 && begin % 2 == 1; }
    /// Counted from `begin`. Positions that no coefficient depends on may get any.
    WL_KERNEL_FN int source(int position) const {
      if (has(position)) return position - begin;
      if (end - begin == 1 || position > end + 2 * kRounds) return 0;
      return int(mirror(position, begin, end)) - begin;
    }
  };

  /// A lane's columns from `x`, in the pairs of rows from `first` to `end`.
  struct Strip {
    Axis across;
    Axis down;
    int x;
    int first;
    int end;
    bool stores;
  };

  /// A lane's two columns of each band.
  class Bands {
   public:
    WL_KERNEL_FN void aim(WL_THREAD const Launch& launch, WL_DEVICE const SplitItem& item,
                          Axis across, int x, bool stores) {
      WL_UNROLL
      for (int band = 0; band < 4; ++band) {
        const SplitTarget target = item.bands[band];
        firsts_[band] = launch.at<uint8_t>(
            target.buffer, target.offset + (x / 2 - across.first_of(band % 2)) * sizeof(T));
        strides_[band] = target.row_stride;
        scales_[band] = target.scale;
      }
      WL_UNROLL
      for (int i = 0; i < kLaneColumns; ++i) wanted_ |= stores && across.has(x + i) ? 1U << i : 0;
      WL_UNROLL
      for (int band = 0; band < 4; ++band) {
        if ((reinterpret_cast<uintptr_t>(firsts_[band]) | strides_[band]) % sizeof(Two) != 0)
          wanted_ |= kUnaligned;
      }
    }

    WL_KERNEL_FN void store(int high, int row, WL_THREAD const T* values) const {
      Two twos[2];
      WL_DEVICE T* to[2];
      WL_UNROLL
      for (int i = 0; i < 2; ++i) {
        const int band = 2 * high + i;
        twos[i] = {{values[i], values[i + 2]}};
        if constexpr (!kReversible)
          twos[i] = {{values[i] * scales_[band], values[i + 2] * scales_[band]}};
        to[i] = reinterpret_cast<WL_DEVICE T*>(firsts_[band] +
                                               uint64_t{uint32_t(row)} * strides_[band]);
      }
      if (wanted_ == kAll) {
        WL_UNROLL
        for (int i = 0; i < 2; ++i) *reinterpret_cast<WL_DEVICE Two*>(to[i]) = twos[i];
      } else if ((wanted_ & kAll) != 0) {
        WL_UNROLL
        for (int i = 0; i < kLaneColumns; ++i) {
          if ((wanted_ >> i & 1) != 0) to[i % 2][i / 2] = twos[i % 2].values[i / 2];
        }
      }
    }

   private:
    using Two = Run<T, 2>;
    static constexpr uint32_t kUnaligned = 1U << kLaneColumns;
    static constexpr uint32_t kAll = kUnaligned - 1;

    WL_DEVICE uint8_t* firsts_[4];
    uint32_t strides_[4];
    float scales_[4];
    uint32_t wanted_ = 0;  ///< A bit for each column.
  };

  WL_KERNEL_FN static void split(WL_THREAD const Launch& launch, Thread thread,
                                 WL_DEVICE const SplitItem* items, Strip strip,
                                 WL_THREAD Reader& reader) {
    const Axis down = strip.down;
    Bands bands[kPlanes];
    WL_UNROLL
    for (int plane = 0; plane < kPlanes; ++plane)
      bands[plane].aim(launch, items[plane], strip.across, strip.x, strip.stores);
    Row saved[kPlanes][2 * kRounds] = {};
    typename Reader::Raw ahead[2] = {};  // An even row, and the odd one before it.
    for (int pair = strip.first - kRounds - 1; pair < strip.end + kRounds; ++pair) {
      Row read[2][kPlanes];
      WL_UNROLL
      for (int i = 0; i < 2; ++i) reader.convert(ahead[i], read[i]);
      WL_UNROLL
      for (int i = 0; i < 2; ++i) {
        if (pair + 1 < strip.end + kRounds) ahead[i] = reader.fetch(down.source(2 * pair + 2 - i));
      }
      WL_UNROLL
      for (int plane = 0; plane < kPlanes; ++plane) {
        Row rows[2] = {read[0][plane], read[1][plane]};
        if (down.is_lone_odd()) isolate_odd_row(rows);
        split_down(rows, saved[plane]);
        const int done = pair - kRounds;
        if (done < strip.first) continue;
        WL_UNROLL
        for (int i = 0; i < 2; ++i) {
          if (strip.across.is_lone_odd()) isolate_odd_columns(rows[i].values);
          split_across(thread, rows[i].values);
          if (down.has(2 * done + i))
            bands[plane].store(i, done - down.first_of(i), rows[i].values);
        }
      }
    }
  }

  WL_KERNEL_FN static void copy(WL_THREAD const Launch& launch, WL_DEVICE const SplitItem* items,
                                Strip strip, WL_THREAD Reader& reader) {
    const Axis down = strip.down;
    for (int y = larger(2 * strip.first, down.begin); y < smaller(2 * strip.end, down.end); ++y) {
      Row rows[kPlanes];
      reader.convert(reader.fetch(y - down.begin), rows);
      WL_UNROLL
      for (int plane = 0; plane < kPlanes; ++plane) {
        const SplitTarget band = items[plane].bands[kLL];
        WL_DEVICE T* to =
            launch.at<T>(band.buffer, band.offset + uint64_t(y - down.begin) * band.row_stride);
        WL_UNROLL
        for (int i = 0; i < kLaneColumns; ++i) {
          if (strip.across.has(strip.x + i))
            to[strip.x + i - strip.across.begin] = rows[plane].values[i];
        }
      }
    }
  }

  WL_KERNEL_FN static void isolate_odd_row(WL_THREAD Row* rows) {
    WL_UNROLL
    for (int i = 0; i < kLaneColumns; ++i) {
      rows[0].values[i] = 0;
      rows[1].values[i] *= 2;
    }
  }

  WL_KERNEL_FN static void isolate_odd_columns(WL_THREAD T* row) {
    WL_UNROLL
    for (int i = 0; i < kLaneColumns; ++i) row[i] = i % 2 == 0 ? 0 : 2 * row[i];
  }

  /// Gives the low and the high row that lie `kRounds` pairs back.
  WL_KERNEL_FN static void split_down(WL_THREAD Row* rows, WL_THREAD Row* saved) {
    WL_UNROLL
    for (int i = 0; i < kLaneColumns; ++i) {
      T even = rows[0].values[i];
      T earlier = rows[1].values[i];
      WL_UNROLL
      for (int round = 0; round < kRounds; ++round) {
        const T above = saved[2 * round].values[i];
        const T odd = split_odd(round, earlier, above + even);
        earlier = saved[2 * round + 1].values[i];
        saved[2 * round].values[i] = even;
        saved[2 * round + 1].values[i] = rows[1].values[i] = odd;
        rows[0].values[i] = even = split_even(round, above, earlier + odd);
      }
    }
  }

  WL_KERNEL_FN static void split_across(Thread thread, WL_THREAD T* row) {
    WL_UNROLL
    for (int round = 0; round < kRounds; ++round) {
      row[1] = split_odd(round, row[1], row[0] + row[2]);
      row[3] = split_odd(round, row[3], row[2] + from_next_lane(thread, row[0]));
      row[0] = split_even(round, row[0], from_previous_lane(thread, row[3]) + row[1]);
      row[2] = split_even(round, row[2], row[1] + row[3]);
    }
  }
};

}  // namespace wavelane::gpu
