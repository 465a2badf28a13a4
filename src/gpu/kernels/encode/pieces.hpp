// Puts files together from headers and the bytes of blocks.
#pragma once

#include "gpu/kernels/dialect.hpp"
#include "gpu/kernels/encode/items.hpp"

namespace wavelane::gpu {

struct PieceKernel {
  static constexpr bool kLanesCommunicate = false;
  struct Shared {};

  WL_KERNEL_FN static void run(WL_THREAD const Launch& launch, Thread thread,
                               WL_GROUP Shared& /*shared*/) {
    constexpr uint32_t kInFlight = 8;
    const PieceItem piece = launch.item<PieceItem>(thread.group);
    WL_DEVICE const uint8_t* from = launch.at<const uint8_t>(piece.buffer, piece.from);
    WL_DEVICE uint8_t* to = launch.at<uint8_t>(kAbsolute, piece.to);
    for (auto first = uint32_t(thread.lane); first < piece.size; first += kInFlight * kGroupSize) {
      uint8_t bytes[kInFlight];
      WL_UNROLL
      for (uint32_t i = 0; i < kInFlight; ++i)
        bytes[i] = first + i * kGroupSize < piece.size ? from[first + i * kGroupSize] : 0;
      WL_UNROLL
      for (uint32_t i = 0; i < kInFlight; ++i) {
        if (first + i * kGroupSize < piece.size) to[first + i * kGroupSize] = bytes[i];
      }
    }
  }
};

}  // namespace wavelane::gpu
