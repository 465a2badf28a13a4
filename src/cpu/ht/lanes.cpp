// Decodes a batch of HT code-blocks, a row of quads at a time: first that row's MEL and VLC codes,
// with a block in each lane, and then its MagSgn bits, block after block.
#include "coding/ht_refine.hpp"
#include "cpu/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/ht/lanes.cpp"
#include <hwy/foreach_target.h>

#include "cpu/ht/magsgn-inl.h"
#include "cpu/ht/quad_lanes-inl.h"
#include "cpu/simd/unstuff-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavelane::HWY_NAMESPACE {
namespace {

// Stores the bytes before `end` from the last down. Whole vectors are read and written.
void reverse_bytes(const uint8_t* end, size_t size, uint8_t* to) {
  for (size_t done = 0; done < size; done += kLanes<uint8_t>) {
    const V16 pairs =
        hn::Reverse(d16, hn::BitCast(d16, hn::LoadU(d8, end - done - kLanes<uint8_t>)));
    hn::StoreU(hn::BitCast(d8, hn::ShiftLeft<8>(pairs) | hn::ShiftRight<8>(pairs)), d8, to + done);
  }
}

void reverse_bits_of_bytes(uint8_t* bytes, size_t size) {
  static constexpr ByteTable kLow = make_table(16, [](int i) { return reverse_bits(i, 8); });
  static constexpr ByteTable kHigh = make_table(16, [](int i) { return reverse_bits(i, 4); });
  for (size_t done = 0; done < size; done += kLanes<uint8_t>) {
    const V8 v = hn::LoadU(d8, bytes + done);
    hn::StoreU(lookup<16>(kLow, v & k8(15)) | lookup<16>(kHigh, hn::ShiftRight<4>(v)), d8,
               bytes + done);
  }
}

class HtBatch {
 public:
  HtBatch(std::span<const BlockJob> jobs, Scratch& scratch) : jobs_(jobs), scratch_(scratch) {
    size_t total = 0;
    size_t most_bytes = 0;
    for (const BlockJob& job : jobs) {
      across_ = std::max<size_t>(across_, (job.code.width + 1) / 2);
      down_ = std::max<size_t>(down_, (job.code.height + 1) / 2);
      total += std::min<size_t>(job.block->bytes, kMostSuffix);
      most_bytes = std::max<size_t>(most_bytes, job.block->bytes);
    }
    stride_ = round_up(across_, std::max<size_t>(8, MagSgnRows::kQuads));
    staging_ = scratch.take<uint8_t>(kAlignment + most_bytes + kStuffingMargin) + kAlignment;
    reversed_ = scratch.take<uint8_t>(kAlignment + kMostSuffix + kStuffingMargin) + kAlignment;
    next_ = scratch.take<uint8_t>(2 * (total + kBlocks * kStreamGap) + kStuffingMargin);
    mel_.set_base(next_);
    vlc_.set_base(next_);
    for (size_t lane = 0; lane < kBlocks; ++lane) open(lane);
  }

  void run() {
    QuadLanes lanes(mel_, vlc_);
    V16* rho = scratch_.take_zeroed<V16>(stride_ + 1);
    V16* quads = scratch_.take_zeroed<V16>(stride_);
    for (size_t row = 0; row < down_; ++row) {
      const V16 widths = hn::IfThenElseZero(small_less(k16(int(row)), hn::Load(d16, heights_)),
                                            hn::Load(d16, widths_));
      if (row == 0) {
        lanes.decode_row<true>(round_up(across_, 2), widths, rho, quads);
      } else {
        lanes.decode_row<false>(round_up(across_, 2), widths, rho, quads);
      }
      deal_out(quads, row);
      decode_magnitudes(row);
    }
    for (size_t lane = 0; lane < jobs_.size(); ++lane) {
      if (heights_[lane] > 0) rows_[lane].finish();
      if (jobs_[lane].code.passes > 1 && !jobs_[lane].out->damaged) refine(lane);
    }
  }

 private:
  static constexpr size_t kBlocks = kLanes<uint16_t>;
  static constexpr size_t kMostSuffix = 4079;

  void open(size_t lane) {
    uint32_t size = 0;
    uint32_t suffix = 0;
    if (lane < jobs_.size()) {
      const BlockJob& job = jobs_[lane];
      size = uint32_t(job.segment_size(kHtCleanup));
      job.copy_segment(kHtCleanup, staging_);
      suffix = ht_suffix_length({staging_, size});
      job.out->damaged = suffix == 0;
    }
    // Only the refinement passes look back further than one row of quads.
    const bool keeps_quads = suffix > 0 && jobs_[lane].code.passes > 1;
    quad_step_[lane] = keeps_quads ? stride_ : 0;
    quads_[lane] = scratch_.take<uint16_t>(keeps_quads ? stride_ * down_ : stride_);
    if (suffix > 0) open_magsgn(lane, size - suffix);
    open_suffix(lane, staging_ + size - suffix, suffix);
  }

  void open_magsgn(size_t lane, size_t size) {
    const BlockJob& job = jobs_[lane];
    uint8_t* stream = scratch_.take<uint8_t>(size + kStuffingMargin + MagSgnRows::kPadding);
    staging_[-1] = 0;
    const size_t bits =
        unstuff_low_first(staging_, size, stream, 0xFF,
                          [](V8 previous, V8) HWY_ATTR { return hn::Eq(previous, k8(0xFF)); });
    rows_[lane].start(job, stream, bits, scratch_);
    widths_[lane] = (job.code.width + 1) / 2;
    heights_[lane] = (job.code.height + 1) / 2;
  }

  void open_suffix(size_t lane, uint8_t* suffix, size_t size) {
    if (size > 0) {
      suffix[size - 1] = 0xFF;
      suffix[size - 2] |= 0x0F;
    }
    mel_.set_stream(lane, next_, unstuff_top_first(suffix, size, next_, AfterFF::plain));
    next_ += size + kStreamGap;

    // The 0xFF that replaced the last byte is the one before the VLC stream's first.
    const size_t vlc_size = size > 0 ? size - 1 : 0;
    reversed_[-1] = 0xFF;
    reverse_bytes(suffix + vlc_size, vlc_size, reversed_);
    const size_t bits =
        unstuff_low_first(reversed_, vlc_size, next_, 0, [](V8 previous, V8 bytes) HWY_ATTR {
          return hn::And(hn::Gt(previous, k8(0x8F)), hn::Eq(bytes | k8(0x80), k8(0xFF)));
        });
    reverse_bits_of_bytes(next_, vlc_size);
    vlc_.set_stream(lane, next_, bits);
    next_ += vlc_size + kStreamGap;
  }

  // From a vector for each quad to a row for each block.
  void deal_out(const V16* quads, size_t row) {
    for (size_t x = 0; x < stride_; x += 8) {
      V16 square[8];
      std::copy_n(quads + x, 8, square);
      transpose_blocks<uint16_t>(square);
      for (size_t lane = 0; lane < jobs_.size(); ++lane) {
        const auto* eight = reinterpret_cast<const uint8_t*>(&square[lane % 8]) + lane / 8 * 16;
        std::memcpy(quads_[lane] + row * quad_step_[lane] + x, eight, 16);
      }
    }
  }

  HWY_NOINLINE void decode_magnitudes(size_t row) {
    for (size_t lane = 0; lane < jobs_.size(); ++lane) {
      if (row >= heights_[lane]) continue;
      const uint16_t* quads = quads_[lane] + row * quad_step_[lane];
      if (jobs_[lane].out->size == 2) {
        rows_[lane].decode_row<int16_t>(quads, 2 * row);
      } else {
        rows_[lane].decode_row<int32_t>(quads, 2 * row);
      }
    }
  }

  template <class Sample>
  HWY_NOINLINE void refine(size_t lane, ByteSpan segment) {
    const BlockJob& job = jobs_[lane];
    HtRefiner<Sample> refiner(job.code, segment, quads_[lane], int(stride_),
                              reinterpret_cast<Sample*>(job.out->data), job.out->stride);
    refiner.run(scratch_.take<uint16_t>(ht_refine_scratch(job.code.width)));
  }

  void refine(size_t lane) {
    const BlockJob& job = jobs_[lane];
    job.copy_segment(kHtRefinement, staging_);
    const ByteSpan segment{staging_, uint32_t(job.segment_size(kHtRefinement))};
    job.out->size == 2 ? refine<int16_t>(lane, segment) : refine<int32_t>(lane, segment);
  }

  std::span<const BlockJob> jobs_;
  Scratch& scratch_;
  size_t across_ = 0;  ///< Quads in the widest block,
  size_t down_ = 0;    ///< and in the tallest.
  size_t stride_;
  uint8_t* staging_;   ///< One segment, before it is unstuffed.
  uint8_t* reversed_;  ///< One VLC stream, before it is unstuffed.
  uint8_t* next_;      ///< Where the next MEL or VLC stream goes.
  LaneFeed mel_;
  LaneFeed vlc_;
  alignas(kAlignment) uint16_t widths_[kBlocks] = {};  ///< In quads; 0 in a lane with no block.
  alignas(kAlignment) uint16_t heights_[kBlocks] = {};
  uint16_t* quads_[kBlocks];
  size_t quad_step_[kBlocks];
  MagSgnRows rows_[kBlocks];
};

void decode_ht(std::span<const BlockJob> batch, Scratch& scratch) { HtBatch(batch, scratch).run(); }

}  // namespace
}  // namespace wavelane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavelane {
const PerIsa<BlockKernel> kHtKernels = WAVELANE_PER_ISA(decode_ht);
}  // namespace wavelane
#endif
