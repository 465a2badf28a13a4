// What the block kernels share, and the kernel for blocks that have no passes.
#pragma once

#include "gpu/kernels/dialect.hpp"
#include "gpu/kernels/items.hpp"

namespace wavelane::gpu {

/// For kernels whose items are `BlockGroup`s. Null in a lane that has no block.
WL_KERNEL_FN WL_DEVICE const BlockItem* block_of_lane(WL_THREAD const Launch& launch,
                                                      Thread thread) {
  const BlockGroup group = launch.item<BlockGroup>(thread.group);
  return thread.lane < group.layout.count
             ? launch.at<const BlockItem>(kInput, group.blocks) + thread.lane
             : nullptr;
}

/// Each lane of a group does its share.
WL_KERNEL_FN void clear_block(WL_THREAD const Launch& launch, Thread thread,
                              WL_THREAD const BlockItem& item) {
  const int words = item.wide ? 2 : 1;
  for (int x = thread.lane; x < words * item.code.width; x += kGroupSize) {
    WL_DEVICE uint32_t* word = launch.at<uint32_t>(kBands, item.samples) + x;
    for (int y = 0; y < item.code.height; ++y) word[uint64_t(words * y) * item.stride] = 0;
  }
}

/// A group for each block.
struct EmptyBlockKernel {
  static constexpr bool kLanesCommunicate = false;
  struct Shared {};

  WL_KERNEL_FN static void run(WL_THREAD const Launch& launch, Thread thread,
                               WL_GROUP Shared& /*shared*/) {
    const BlockItem item = launch.item<BlockItem>(thread.group);
    clear_block(launch, thread, item);
    if (thread.lane == 0) *launch.at<uint8_t>(kBands, item.damaged) = 0;
  }
};

}  // namespace wavelane::gpu
