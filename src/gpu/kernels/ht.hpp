// Decodes HT code-blocks (T.814 clause 7) in three steps: the serial streams with a lane for each
// block, MagSgn with a group for each block, and then refinement, again with a lane for each.
#pragma once

#include "coding/ht_refine.hpp"
#include "gpu/kernels/dialect.hpp"
#include "gpu/kernels/items.hpp"

namespace wavelane::gpu {

/// Null in a lane that has no block.
WL_KERNEL_FN WL_DEVICE const BlockItem* block_of_lane(WL_THREAD const Launch& launch,
                                                      Thread thread) {
  const BlockGroup group = launch.at<const BlockGroup>(kInput, launch.items)[thread.group];
  return thread.lane < group.layout.count
             ? launch.at<const BlockItem>(kInput, group.blocks) + thread.lane
             : nullptr;
}

WL_KERNEL_FN ByteSpan ht_segment(WL_THREAD const Launch& launch, WL_THREAD const BlockItem& item,
                                 HtSegment segment) {
  WL_DEVICE const uint32_t* length = launch.at<const uint32_t>(kInput, item.segments);
  if (segment == kHtRefinement) length += 1 + (*length + 3) / 4;
  return {reinterpret_cast<WL_DEVICE const uint8_t*>(length + 1), *length};
}

struct HtQuadKernel {
  static constexpr bool kLanesCommunicate = false;
  struct Shared {};

  WL_KERNEL_FN static void run(WL_THREAD const Launch& launch, Thread thread,
                               WL_GROUP Shared& /*shared*/) {
    WL_DEVICE const BlockItem* block = block_of_lane(launch, thread);
    if (block == nullptr) return;
    const BlockItem item = *block;
    const ByteSpan cleanup = ht_segment(launch, item, kHtCleanup);
    const uint32_t suffix = ht_suffix_length(cleanup);
    if (suffix == 0) {
      *launch.at<uint8_t>(kBands, item.damaged) = 1;
      return;
    }
    QuadDecoder decoder({cleanup.data + cleanup.size - suffix, suffix},
                        launch.at<const Tables>(kTables, 0)->vlc);
    const int across = (item.code.width + 1) / 2;
    WL_DEVICE uint16_t* row = launch.at<uint16_t>(kWork, item.quads);
    for (int y = 0; y < item.code.height; y += 2, row += across) decoder.decode_row(row, across);
  }
};

/// A lane for each quad of a row. A scan over their bit counts places them in the stream.
class HtMagSgnKernel {
 public:
  static constexpr bool kLanesCommunicate = true;
  struct Shared {
    /// Of the lower sample row of the previous and the current row of quads, from column -1.
    uint8_t exponents[2][1024 + 4];
  };

  WL_KERNEL_FN static void run(WL_THREAD const Launch& launch, Thread thread,
                               WL_GROUP Shared& shared) {
    const BlockItem item = launch.at<const BlockItem>(kInput, launch.items)[thread.group];
    const ByteSpan cleanup = ht_segment(launch, item, kHtCleanup);
    const uint32_t suffix = ht_suffix_length(cleanup);
    if (suffix == 0) return;
    WL_DEVICE uint32_t* stream = launch.at<uint32_t>(kWork, item.stream);
    const uint32_t end =
        unstuff(thread, {cleanup.data, cleanup.size - suffix}, stream) + kMagSgnSpareBits;
    const int across = (item.code.width + 1) / 2;
    const int planes = item.code.planes - item.code.first_plane;
    for (int x = thread.lane; x < 2 * across + 2; x += kGroupSize)
      shared.exponents[0][x] = shared.exponents[1][x] = 0;

    bool damaged = false;
    uint32_t position = 0;
    for (int row = 0; 2 * row < item.code.height; ++row) {
      barrier(thread);
      WL_DEVICE const uint16_t* quads = launch.at<const uint16_t>(kWork, item.quads) + row * across;
      for (int first = 0; first < across; first += kGroupSize) {
        const int x = first + thread.lane;
        const uint32_t quad = x < across ? quads[x] : 0;
        const int bound = exponent_bound(quad, shared.exponents[row % 2], x);
        damaged |= bound > planes + 1;
        int counts[4];
        uint32_t length = 0;
        WL_UNROLL
        for (int n = 0; n < 4; ++n) {
          counts[n] =
              int(quad_rho(quad) >> n & 1) * smaller(bound, 32) - int(quad_e_k(quad) >> n & 1);
          length += uint32_t(counts[n]);
        }
        uint32_t total = 0;
        uint32_t at = position + sum_before(thread, length, total);
        position += total;
        if (x >= across) continue;

        WL_UNROLL
        for (int n = 0; n < 4; at += uint32_t(counts[n++])) {
          uint32_t exponent = 0;
          if ((quad_rho(quad) >> n & 1) != 0) {
            const uint32_t value =
                read(stream, smaller(at, end), counts[n], quad_e_1(quad) >> n & 1);
            const uint32_t magnitude = value / 2 + 1;
            damaged |= magnitude >> planes != 0;
            exponent = uint32_t(32 - leading_zeros(value | 1));
            store(launch, item, 2 * x + n / 2, 2 * row + n % 2, magnitude, (value & 1) != 0);
          }
          if (n % 2 == 1) shared.exponents[1 - row % 2][1 + 2 * x + n / 2] = uint8_t(exponent);
        }
      }
    }
    if (damaged || position > end) *launch.at<uint8_t>(kBands, item.damaged) = 1;
  }

 private:
  // Each lane takes four bytes, which make 28 to 32 bits, and stores the word that begins among
  // them, if one does. Ones follow the stream. Returns its length in bits.
  WL_KERNEL_FN static uint32_t unstuff(Thread thread, ByteSpan bytes, WL_DEVICE uint32_t* words) {
    uint32_t done = 0;

    const uint32_t padded = bytes.size + 16;
    uint32_t length = 0;
    for (uint32_t first = 0; first < padded; first += 4 * kGroupSize) {
      const uint32_t at = first + 4 * thread.lane;
      uint64_t bits = 0;
      uint32_t count = 0;
      uint32_t own = 0;
      uint32_t real = 0;
      uint32_t last = at > 0 && at <= bytes.size ? bytes.data[at - 1] : 0;
      WL_UNROLL
      for (uint32_t i = 0; i < 9; ++i) {
        const uint32_t byte = at + i < bytes.size ? bytes.data[at + i] : 0xFF;
        const uint32_t width = last == 0xFF && at + i < bytes.size ? 7 : 8;
        if (count < 64) bits |= uint64_t{byte & ((1U << width) - 1)} << count;
        count += width;
        if (i < 4) own = count;
        if (i < 4 && at + i < bytes.size) real = count;
        last = byte;
      }
      uint32_t totals = 0;
      const uint32_t start = done + (sum_before(thread, own | real << 16, totals) & 0xFFFF);
      done += totals & 0xFFFF;
      length += totals >> 16;
      const uint32_t skipped = (0U - start) % 32;
      if (skipped < own && at < padded) words[(start + skipped) / 32] = uint32_t(bits >> skipped);
    }
    return length;
  }

  WL_KERNEL_FN static int exponent_bound(uint32_t quad, WL_GROUP const uint8_t* above, int x) {
    int predictor = 1;
    if ((quad_rho(quad) & (quad_rho(quad) - 1)) != 0) {
      for (int i = 0; i < 4; ++i) predictor = larger(predictor, above[2 * x + i] - 1);
    }
    return predictor + int(quad_u(quad));
  }

  WL_KERNEL_FN static uint32_t read(WL_DEVICE const uint32_t* words, uint32_t at, int count,
                                    uint32_t top_bit) {
    const uint64_t bits = (words[at / 32] | uint64_t{words[at / 32 + 1]} << 32) >> at % 32;
    return uint32_t((bits & ((uint64_t{1} << count) - 1)) | uint64_t{top_bit} << count);
  }

  WL_KERNEL_FN static void store(WL_THREAD const Launch& launch, WL_THREAD const BlockItem& item,
                                 int x, int y, uint32_t magnitude, bool negative) {
    if (x >= item.code.width || y >= item.code.height) return;
    const uint32_t doubled = (2 * magnitude + 1) << item.code.first_plane;
    const uint64_t index = uint64_t(y) * item.stride + x;
    const auto value = to_coefficient<int64_t>(doubled, negative, works_doubled(item.code));
    if (item.wide) {
      launch.at<int64_t>(kBands, item.samples)[index] = value;
    } else {
      launch.at<int32_t>(kBands, item.samples)[index] = int32_t(value);
    }
  }
};

/// Runs SigProp and MagRef, undoes any ROI shift, and clears a damaged block.
class HtFinishKernel {
 public:
  static constexpr bool kLanesCommunicate = false;
  struct Shared {};

  WL_KERNEL_FN static void run(WL_THREAD const Launch& launch, Thread thread,
                               WL_GROUP Shared& /*shared*/) {
    WL_DEVICE const BlockItem* block = block_of_lane(launch, thread);
    if (block == nullptr) return;
    const BlockItem item = *block;
    if (item.wide) {
      finish(launch, item, launch.at<int64_t>(kBands, item.samples));
    } else {
      finish(launch, item, launch.at<int32_t>(kBands, item.samples));
    }
  }

 private:
  template <class Sample>
  WL_KERNEL_FN static void finish(WL_THREAD const Launch& launch, WL_THREAD const BlockItem& item,
                                  WL_DEVICE Sample* samples) {
    const BlockCode code = item.code;
    if (*launch.at<const uint8_t>(kBands, item.damaged) != 0) {
      for (int i = 0; i < code.width * code.height; ++i)
        samples[uint64_t(i / code.width) * item.stride + i % code.width] = 0;
      return;
    }
    if (code.passes > 1) {
      const int across = (code.width + 1) / 2;
      WL_DEVICE uint16_t* quads = launch.at<uint16_t>(kWork, item.quads);
      HtRefiner<Sample> refiner(code, ht_segment(launch, item, kHtRefinement), quads, across,
                                samples, item.stride);
      refiner.run(quads + across * ((code.height + 1) / 2));
    }
    if (code.roi_shift > 0) finish_roi(code, samples, item.stride);
  }
};

}  // namespace wavelane::gpu
