// Finishes pixels: palette and upsampling, inverse colour transform, clipping, level shift,
// packing.
#pragma once

#include "coding/transforms.hpp"
#include "gpu/kernels/surface.hpp"

namespace wavelane::gpu {

class PixelKernel {
 public:
  static constexpr bool kLanesCommunicate = false;
  struct Shared {};

  WL_KERNEL_FN static void run(WL_THREAD const Launch& launch, Thread thread,
                               WL_GROUP Shared& /*shared*/) {
    WL_DEVICE const PixelItem& item = launch.item_of_group<PixelItem>(thread.group);
    const uint32_t group = thread.group - item.first_group;
    const uint64_t x = uint64_t(group % item.groups_across) * kGroupSize + thread.lane;
    const uint64_t top = uint64_t(group / item.groups_across) * kPixelGroupRows;
    if (x >= item.box.x1 - item.box.x0) return;
    for (uint64_t y = top; y < smaller<uint64_t>(top + kPixelGroupRows, item.box.y1 - item.box.y0);
         ++y) {
      if (item.in_floats) {
        finish<float>(launch, item, uint32_t(x), uint32_t(y));
      } else {
        finish<int64_t>(launch, item, uint32_t(x), uint32_t(y));
      }
    }
  }

 private:
  template <class T>
  WL_KERNEL_FN static T read(WL_THREAD const Launch& launch, WL_DEVICE const ChannelItem& channel,
                             uint32_t x, uint32_t y) {
    if (channel.repeat_x == 0) return load<T>(launch, channel.source, x, y);
    int64_t value =
        load<int64_t>(launch, channel.source, larger(x / channel.repeat_x, channel.source.box.x0),
                      larger(y / channel.repeat_y, channel.source.box.y0));
    if (channel.palette_size > 0) {
      value = launch.at<const int64_t>(
          kInput,
          channel.palette)[larger<int64_t>(smaller<int64_t>(value, channel.palette_size - 1), 0)];
    }
    return T(value - channel.center);
  }

  WL_KERNEL_FN static void undo_color_transform(WL_THREAD int64_t* values) {
    const int64_t green = values[0] - ((values[1] + values[2]) >> 2);
    values[0] = green + values[2];
    values[2] = green + values[1];
    values[1] = green;
  }

  WL_KERNEL_FN static void undo_color_transform(WL_THREAD float* values) {
    const float luma = values[0];
    const float cb = values[1];
    const float cr = values[2];
    values[0] = luma + kCrToRed * cr;
    values[1] = luma - kCbToGreen * cb - kCrToGreen * cr;
    values[2] = luma + kCbToBlue * cb;
  }

  WL_KERNEL_FN static int64_t to_integer(int64_t value) { return value; }
  WL_KERNEL_FN static int64_t to_integer(float value) {
    return round_to_even(smaller(larger(value, -kFloatClip), kFloatClip));
  }

  WL_KERNEL_FN static void write(WL_THREAD const Launch& launch,
                                 WL_DEVICE const ChannelItem& channel, uint32_t x, uint32_t y,
                                 int64_t centered) {
    const int64_t value =
        smaller(larger(centered, channel.lowest), channel.highest) + channel.offset;
    const uint64_t place =
        channel.output + y * channel.row_stride + uint64_t{x} * channel.sample_stride;
    switch (channel.storage) {
      case kInt8: *launch.at<uint8_t>(kOutput, place) = uint8_t(value); break;
      case kInt16: *launch.at<uint16_t>(kOutput, place) = uint16_t(value); break;
      case kInt32: *launch.at<uint32_t>(kOutput, place) = uint32_t(value); break;
      case kInt64: *launch.at<int64_t>(kOutput, place) = value; break;
      case kFloat: *launch.at<float>(kOutput, place) = float(value); break;
    }
  }

  template <class T>
  WL_KERNEL_FN static void finish(WL_THREAD const Launch& launch, WL_DEVICE const PixelItem& item,
                                  uint32_t x, uint32_t y) {
    T values[4] = {};
    WL_UNROLL
    for (int i = 0; i < 4; ++i) {
      if (i < item.count)
        values[i] = read<T>(launch, item.channels[i], item.box.x0 + x, item.box.y0 + y);
    }
    if (item.color_transform) undo_color_transform(values);
    WL_UNROLL
    for (int i = 0; i < 4; ++i) {
      if (i < item.count && item.channels[i].has_output)
        write(launch, item.channels[i], x, y, to_integer(values[i]));
    }
  }
};

}  // namespace wavelane::gpu
