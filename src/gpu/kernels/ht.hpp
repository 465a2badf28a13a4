// Decodes HT code-blocks (T.814 clause 7): the serial streams with a lane for each block, and then
// MagSgn with a group for each. Blocks with refinement or an ROI shift take a third step.
#pragma once

#include "coding/ht_refine.hpp"
#include "gpu/kernels/blocks.hpp"

namespace wavelane::gpu {

/// It starts on a word, and can be read to the end of its last.
WL_KERNEL_FN ByteSpan ht_segment(WL_THREAD const Launch& launch, WL_THREAD const BlockItem& item,
                                 HtSegment segment) {
  WL_DEVICE const uint32_t* length = launch.at<const uint32_t>(kInput, item.segments);
  if (segment == kHtRefinement) length += 1 + (*length + 3) / 4;
  return {reinterpret_cast<WL_DEVICE const uint8_t*>(length + 1), *length};
}

struct HtQuadKernel {
  static constexpr bool kLanesCommunicate = false;
  using Lookup = VlcTable;
  struct Shared {};

  WL_KERNEL_FN static void run(WL_THREAD const Launch& launch, Thread thread,
                               WL_GROUP Shared& /*shared*/, WL_GROUP const Lookup& table) {
    WL_DEVICE const BlockItem* block = block_of_lane(launch, thread);
    if (block == nullptr) return;
    const BlockItem item = *block;
    const ByteSpan cleanup = ht_segment(launch, item, kHtCleanup);
    const uint32_t suffix = ht_suffix_length(cleanup);
    if (suffix == 0) return;
    QuadDecoder::Line line = {};
    QuadDecoder decoder({cleanup.data + cleanup.size - suffix, suffix}, table.entries);
    WL_DEVICE uint16_t* row = launch.at<uint16_t>(kWork, item.scratch);
    for (int y = 0; y < item.code.height; y += 2, row += quad_stride(item.code))
      decoder.decode_row(row, (item.code.width + 1) / 2, line);
  }
};

/// A MagSgn stream without its stuffing, in a ring that a group fills as it reads. Ones follow it.
class MagSgnRing {
 public:
  /// Room for what a group reads at once, 128 words, and for two steps of filling.
  static constexpr uint32_t kWords = 256;

  WL_KERNEL_FN MagSgnRing(Thread thread, ByteSpan bytes, WL_GROUP uint32_t* ring)
      : thread_(thread),
        words_(reinterpret_cast<WL_DEVICE const uint32_t*>(bytes.data)),
        size_(int(bytes.size)),
        ring_(ring) {
    if (thread.lane == 0) ring[0] = 0;
    fetch();
  }

  /// Makes the bits before `end` readable. A barrier must lie between any `read` and this.
  WL_KERNEL_FN void reach(uint32_t end) {
    while (filled_ < end) fill();
  }

  WL_KERNEL_FN uint32_t read(uint32_t first, uint32_t count) const {
    return bit_field(ring_[first / 32 % kWords], ring_[(first / 32 + 1) % kWords], first, count);
  }

  /// Whether an `end` that has been reached lies further past the last byte than any encoder's.
  WL_KERNEL_FN bool is_overrun(uint32_t end) const {
    return int64_t{end} > filled_ + 8 * int64_t{size_ - taken_} + kMagSgnSpareBits;
  }

 private:
  WL_KERNEL_FN int bytes_left() const { return size_ - taken_ - 4 * thread_.lane; }

  // A step early, to hide the latency.
  WL_KERNEL_FN void fetch() {
    const int index = taken_ / 4 + thread_.lane;
    word_ = bytes_left() > 0 ? words_[index] : 0;
    before_ = bytes_left() > 0 && index > 0 ? words_[index - 1] : 0;
  }

  // Each lane takes four bytes, which make 28 to 32 bits.
  WL_KERNEL_FN void fill() {
    uint32_t bits = 0;
    uint32_t count = 0;
    uint32_t last = before_ >> 24;
    WL_UNROLL
    for (int i = 0; i < 4; ++i) {
      const bool real = i < bytes_left();
      const uint32_t byte = real ? word_ >> 8 * i & 255 : 255;
      const bool stuffed = real && last == 0xFF;
      bits |= (stuffed ? byte & 127 : byte) << count;
      count += stuffed ? 7 : 8;
      last = byte;
    }
    taken_ += 4 * kGroupSize;
    fetch();

    ring_[(filled_ / 32 + 1 + thread_.lane) % kWords] = 0;
    uint32_t total = 0;
    const uint32_t first = filled_ + sum_before(thread_, count, total);
    filled_ += total;
    barrier(thread_);
    set_bits(&ring_[first / 32 % kWords], bits << first % 32);
    set_bits(&ring_[(first / 32 + 1) % kWords], bits >> 1 >> (31 - first % 32));
    barrier(thread_);
  }

  Thread thread_;
  WL_DEVICE const uint32_t* words_;
  int size_;
  WL_GROUP uint32_t* ring_;
  int taken_ = 0;        ///< Bytes.
  uint32_t filled_ = 0;  ///< Bits.
  uint32_t word_ = 0;
  uint32_t before_ = 0;
};

/// A lane for each quad of a row. A scan over their bit counts places them in the stream.
class HtMagSgnKernel {
 public:
  static constexpr bool kLanesCommunicate = true;
  struct Shared {
    uint32_t ring[MagSgnRing::kWords];
    /// Of the lower sample row of the previous and the current row of quads, from column -1.
    uint8_t exponents[2][1024 + 4];
  };

  WL_KERNEL_FN static void run(WL_THREAD const Launch& launch, Thread thread,
                               WL_GROUP Shared& shared) {
    const BlockItem item = launch.item<BlockItem>(thread.group);
    const ByteSpan cleanup = ht_segment(launch, item, kHtCleanup);
    const uint32_t suffix = ht_suffix_length(cleanup);
    const ByteSpan bytes = {cleanup.data, cleanup.size - suffix};
    const bool sound =
        suffix != 0 && (item.wide ? decode<int64_t>(launch, thread, shared, item, bytes)
                                  : decode<int32_t>(launch, thread, shared, item, bytes));
    if (thread.lane == 0) *launch.at<uint8_t>(kBands, item.damaged) = sound ? 0 : 1;
    if (sound) return;
    barrier(thread);
    clear_block(launch, thread, item);
  }

 private:
  template <class Sample>
  WL_KERNEL_FN static bool decode(WL_THREAD const Launch& launch, Thread thread,
                                  WL_GROUP Shared& shared, WL_THREAD const BlockItem& item,
                                  ByteSpan bytes) {
    const BlockCode code = item.code;
    const int across = (code.width + 1) / 2;
    for (int x = thread.lane; x < 2 * across + 2; x += kGroupSize)
      shared.exponents[0][x] = shared.exponents[1][x] = 0;

    MagSgnRing stream(thread, bytes, shared.ring);
    WL_DEVICE const uint16_t* quads = launch.at<const uint16_t>(kWork, item.scratch);
    WL_DEVICE Sample* samples = launch.at<Sample>(kBands, item.samples);
    uint32_t next_quad = thread.lane < across ? quads[thread.lane] : 0;
    uint32_t position = 0;
    uint32_t all_magnitudes = 0;
    int highest_bound = 0;
    for (int first = 0, row = 0; 2 * row < code.height;) {
      const uint32_t quad = next_quad;
      const int x = first + thread.lane;
      const int y = 2 * row;
      WL_GROUP const uint8_t* above = shared.exponents[row % 2] + 2 * x;
      WL_GROUP uint8_t* below = shared.exponents[1 - row % 2] + 2 * x + 1;
      first += kGroupSize;
      if (first >= across) {
        first = 0;
        ++row;
      }
      const bool has_next = first + thread.lane < across && 2 * row < code.height;
      next_quad = has_next ? quads[row * quad_stride(code) + first + thread.lane] : 0;

      barrier(thread);
      const int bound = exponent_bound(quad, above);
      highest_bound = larger(highest_bound, bound);
      uint32_t counts[4];
      WL_UNROLL
      for (int n = 0; n < 4; ++n)
        counts[n] = (quad_rho(quad) >> n & 1) * smaller(bound, 32) - (quad_e_k(quad) >> n & 1);
      uint32_t total = 0;
      uint32_t at =
          position + sum_before(thread, counts[0] + counts[1] + counts[2] + counts[3], total);
      position += total;
      stream.reach(position);
      if (x >= across) continue;

      Run<Sample, 2> rows[2];
      WL_UNROLL
      for (int n = 0; n < 4; ++n) {
        const bool significant = (quad_rho(quad) >> n & 1) != 0;
        const uint32_t value = stream.read(at, counts[n]) | (quad_e_1(quad) >> n & 1)
                                                                << counts[n] % 32;
        at += counts[n];
        const uint32_t magnitude = value / 2 + 1;
        all_magnitudes |= significant ? magnitude : 0;
        const uint32_t doubled = significant ? (2 * magnitude + 1) << code.first_plane : 0;
        // In 64 bits, since a damaged block's samples may be too large to negate in 32.
        rows[n % 2].values[n / 2] =
            Sample(to_coefficient<int64_t>(doubled, (value & 1) != 0, works_doubled(code)));
        if (n % 2 == 1) below[n / 2] = uint8_t(significant ? 32 - leading_zeros(value | 1) : 0);
      }
      WL_DEVICE Sample* corner = samples + uint64_t(y) * item.stride + 2 * x;
      rows[0].store(corner, code.width - 2 * x);
      if (y + 1 < code.height) rows[1].store(corner + item.stride, code.width - 2 * x);
    }
    const int planes = code.planes - code.first_plane;
    return !in_any_lane(thread, highest_bound > planes + 1 || all_magnitudes >> planes != 0 ||
                                    stream.is_overrun(position));
  }

  WL_KERNEL_FN static int exponent_bound(uint32_t quad, WL_GROUP const uint8_t* above) {
    int predictor = 1;
    if ((quad_rho(quad) & (quad_rho(quad) - 1)) != 0) {
      WL_UNROLL
      for (int i = 0; i < 4; ++i) predictor = larger(predictor, above[i] - 1);
    }
    return predictor + int(quad_u(quad));
  }
};

/// Runs SigProp and MagRef, and undoes any ROI shift.
class HtFinishKernel {
 public:
  static constexpr bool kLanesCommunicate = false;
  struct Shared {};

  WL_KERNEL_FN static void run(WL_THREAD const Launch& launch, Thread thread,
                               WL_GROUP Shared& /*shared*/) {
    WL_DEVICE const BlockItem* block = block_of_lane(launch, thread);
    if (block == nullptr) return;
    const BlockItem item = *block;
    if (*launch.at<const uint8_t>(kBands, item.damaged) != 0) return;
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
    if (code.passes > 1) {
      WL_DEVICE uint16_t* quads = launch.at<uint16_t>(kWork, item.scratch);
      HtRefiner<Sample> refiner(code, ht_segment(launch, item, kHtRefinement), quads,
                                quad_stride(code), samples, item.stride);
      refiner.run(quads + quad_count(code));
    }
    if (code.roi_shift > 0) finish_roi(code, samples, item.stride);
  }
};

}  // namespace wavelane::gpu
