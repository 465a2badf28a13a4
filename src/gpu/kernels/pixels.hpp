// Finishes pixels: palette and upsampling, inverse colour transform, clipping, level shift,
// packing.
#pragma once

#include "coding/transforms.hpp"
#include "gpu/kernels/dialect.hpp"
#include "gpu/kernels/items.hpp"

namespace wavelane::gpu {

/// A lane takes a column. Values are `T` up to the colour transform, and then `Integer`. With
/// 32-bit integers the kernel takes only the plain case: each source holds `T` and has the item's
/// box.
template <class T, class Integer>
class PixelKernel {
  static constexpr bool kPlain = sizeof(Integer) == 4;
  /// Rows are loaded this many at a time, to keep the memory busy.
  static constexpr int kRows = kPlain ? 8 : 1;

 public:
  static constexpr bool kLanesCommunicate = false;
  struct Shared {};

  WL_KERNEL_FN static void run(WL_THREAD const Launch& launch, Thread thread,
                               WL_GROUP Shared& /*shared*/) {
    WL_DEVICE const PixelItem& item = launch.item_of_group<PixelItem>(thread.group);
    const uint32_t group = thread.group - item.first_group;
    const Box box = item.box;
    const uint32_t x = group % item.groups_across * kGroupSize + thread.lane;
    const uint32_t top = group / item.groups_across * kPixelGroupRows;
    if (x >= box.x1 - box.x0) return;
    const int count = item.count;
    const auto height = int(smaller<uint32_t>(box.y1 - box.y0 - top, kPixelGroupRows));
    for (int done = 0; done < height; done += kRows) {
      const Column column = {x, top + done, height - done};
      T values[4][kRows] = {};
      WL_UNROLL
      for (int i = 0; i < 4; ++i) {
        if (i < count) read(launch, item.channels[i], box, column, values[i]);
      }
      if (item.color_transform) {
        WL_UNROLL
        for (int y = 0; y < kRows; ++y)
          undo_color_transform(values[0][y], values[1][y], values[2][y]);
      }
      WL_UNROLL
      for (int i = 0; i < 4; ++i) {
        if (i < count && item.channels[i].out.exists)
          write(launch, item.channels[i], column, values[i]);
      }
    }
  }

 private:
  /// Pixels from `x` and `y` down, counted from the corner of the item's box.
  struct Column {
    uint32_t x;
    uint32_t y;
    int rows;  ///< May be more than `kRows`.
  };

  template <class Value>
  WL_KERNEL_FN static Value load(WL_THREAD const Launch& launch, WL_DEVICE const Surface& surface,
                                 uint32_t x, uint32_t y) {
    const Box box = surface.box;
    if (x < box.x0 || x >= box.x1 || y < box.y0 || y >= box.y1) return 0;
    const uint64_t index = (y - box.y0) * surface.stride + (x - box.x0);
    const uint64_t place = surface.offset + index * sample_size(surface.storage);
    if (surface.storage == kFloat) return Value(*launch.at<const float>(surface.buffer, place));
    return surface.storage == kInt32 ? Value(*launch.at<const int32_t>(surface.buffer, place))
                                     : Value(*launch.at<const int64_t>(surface.buffer, place));
  }

  WL_KERNEL_FN static void read(WL_THREAD const Launch& launch,
                                WL_DEVICE const ChannelItem& channel, Box box, Column column,
                                WL_THREAD T* values) {
    WL_DEVICE const Surface& source = channel.source;
    if constexpr (kPlain) {
      const uint64_t stride = source.stride;
      WL_DEVICE const T* from =
          launch.at<const T>(source.buffer, source.offset) + column.y * stride + column.x;
      WL_UNROLL
      for (int y = 0; y < kRows; ++y) {
        if (y < column.rows) values[y] = from[y * stride];
      }
    } else if (channel.repeat_x == 0) {
      values[0] = load<T>(launch, source, box.x0 + column.x, box.y0 + column.y) * T(source.scale);
    } else {
      auto value = load<int64_t>(launch, source,
                                 larger((box.x0 + column.x) / channel.repeat_x, source.box.x0),
                                 larger((box.y0 + column.y) / channel.repeat_y, source.box.y0));
      if (channel.palette_size > 0) {
        const auto entry = larger<int64_t>(smaller<int64_t>(value, channel.palette_size - 1), 0);
        value = launch.at<const int64_t>(kInput, channel.palette)[entry];
      }
      values[0] = T(value - channel.center);
    }
  }

  WL_KERNEL_FN static void undo_color_transform(WL_THREAD Integer& first, WL_THREAD Integer& second,
                                                WL_THREAD Integer& third) {
    const Integer green = first - ((second + third) >> 2);
    first = green + third;
    third = green + second;
    second = green;
  }

  WL_KERNEL_FN static void undo_color_transform(WL_THREAD float& first, WL_THREAD float& second,
                                                WL_THREAD float& third) {
    const float luma = first;
    const float cb = second;
    const float cr = third;
    first = luma + kCrToRed * cr;
    second = luma - kCbToGreen * cb - kCrToGreen * cr;
    third = luma + kCbToBlue * cb;
  }

  WL_KERNEL_FN static Integer to_integer(Integer value) { return value; }
  WL_KERNEL_FN static Integer to_integer(float value) {
    constexpr float kClip = kPlain ? 0x1p30F : kFloatClip;
    Integer rounded = 0;
    round_to_even(smaller(larger(value, -kClip), kClip), rounded);
    return rounded;
  }

  WL_KERNEL_FN static void write(WL_THREAD const Launch& launch,
                                 WL_DEVICE const ChannelItem& channel, Column column,
                                 WL_THREAD const T* centered) {
    const Destination out = channel.out;
    const auto lowest = Integer(channel.lowest);
    const auto highest = Integer(channel.highest);
    const auto offset = Integer(channel.offset);
    Integer values[kRows];
    WL_UNROLL
    for (int y = 0; y < kRows; ++y)
      values[y] = smaller(larger(to_integer(centered[y]), lowest), highest) + offset;
    switch (out.storage) {
      case kInt8: return store<uint8_t>(launch, out, column, values);
      case kInt16: return store<uint16_t>(launch, out, column, values);
      case kInt32: return store<uint32_t>(launch, out, column, values);
      case kInt64: return store<int64_t>(launch, out, column, values);
      case kFloat: break;
    }
    float scaled[kRows];
    WL_UNROLL
    for (int y = 0; y < kRows; ++y) scaled[y] = float(values[y]) * out.scale + out.bias;
    store<float>(launch, out, column, scaled);
  }

  template <class Stored, class Value>
  WL_KERNEL_FN static void store(WL_THREAD const Launch& launch, WL_THREAD const Destination& out,
                                 Column column, WL_THREAD const Value* values) {
    WL_DEVICE uint8_t* to = launch.at<uint8_t>(
        out.buffer, out.offset + column.y * out.row_stride + column.x * out.sample_stride);
    WL_UNROLL
    for (int y = 0; y < kRows; ++y) {
      if (y < column.rows)
        *reinterpret_cast<WL_DEVICE Stored*>(to + y * out.row_stride) = Stored(values[y]);
    }
  }
};

}  // namespace wavelane::gpu
