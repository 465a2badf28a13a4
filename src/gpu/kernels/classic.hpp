// Decodes classic code-blocks, one in each lane.
#pragma once

#include "gpu/kernels/dialect.hpp"
#include "gpu/kernels/items.hpp"

namespace wavelane::gpu {

struct ClassicKernel {
  static constexpr bool kLanesCommunicate = false;
  struct Shared {
    uint32_t contexts[kContextCount * kGroupSize];
  };

  WL_KERNEL_FN static void run(WL_THREAD const Launch& launch, Thread thread,
                               WL_GROUP Shared& shared) {
    const BlockGroup group = launch.at<const BlockGroup>(kInput, launch.items)[thread.group];
    BlockItem item = {};  // A lane with no block has no passes, and only keeps in step.
    if (thread.lane < group.layout.count)
      item = launch.at<const BlockItem>(kInput, group.blocks)[thread.lane];
    WordDecoder<kGroupSize> block(&launch.at<const Tables>(kTables, 0)->classic, group.layout,
                                  item.code, launch.at<uint32_t>(kWork, group.state) + thread.lane,
                                  shared.contexts + thread.lane);
    if (!block.decode(launch.at<const uint32_t>(kInput, item.segments),
                      launch.at<uint32_t>(kWork, item.stream))) {
      *launch.at<uint8_t>(kBands, item.damaged) = 1;
    } else if (item.wide) {
      block.store(launch.at<int64_t>(kBands, item.samples), item.stride);
    } else {
      block.store(launch.at<int32_t>(kBands, item.samples), item.stride);
    }
  }
};

}  // namespace wavelane::gpu
