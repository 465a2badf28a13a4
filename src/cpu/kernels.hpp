// The entry points of the SIMD kernels, each built once for every instruction set.
#pragma once

#include <span>

#include "base/buffer_pool.hpp"
#include "cpu/block_job.hpp"
#include "cpu/isa.hpp"
#include "plan/tile_plan.hpp"

namespace wavelane {

/// Blocks in one vector of byte lanes. HT batches have half as many, in 16-bit lanes.
constexpr size_t byte_lanes(Isa isa) {
  return isa >= Isa::avx512 ? 64 : isa == Isa::avx2 ? 32 : 16;
}

/// Decodes a batch, a block in each lane. All have one coder and one style, fit the lanes, and
/// together span at most 4096 samples, taking the greatest width and the greatest height.
using BlockKernel = void(std::span<const BlockJob> batch, Scratch& scratch);

/// For a classic block that fits the lanes, without them. It also undoes any ROI shift.
void decode_classic_single(const BlockJob& job, Scratch& scratch);

/// A piece of a component group, from coefficients to stored samples.
struct Strip {
  const TilePlan& tile;
  const ComponentGroup& group;
  Rect rect;
  std::span<const BlockSamples> blocks;  ///< In step with the tile's block table.
  std::span<const Plane> planes;         ///< For each component,
  std::span<const Rect> windows;         ///< and the samples that its plane holds.
};
using StripKernel = void(const Strip& strip, Scratch& scratch);

/// Makes a part of the picture of a plan that is not direct, from its components' planes.
using RenderKernel = void(const Plan& plan, std::span<const Plane> components, const Rect& part,
                          const ImageView& out, Scratch& scratch);

extern const PerIsa<BlockKernel> kClassicKernels;
extern const PerIsa<BlockKernel> kHtKernels;
extern const PerIsa<StripKernel> kStripKernels;
extern const PerIsa<RenderKernel> kRenderKernels;

}  // namespace wavelane

/// The builds of a function that a file compiled through hwy/foreach_target.h defines.
#define WAVELANE_PER_ISA(function)                                                         \
  {                                                                                        \
    HWY_CHOOSE_FALLBACK(function), HWY_CHOOSE_NEON(function), HWY_CHOOSE_SSE4(function),   \
        HWY_CHOOSE_AVX2(function), HWY_CHOOSE_AVX3(function), HWY_CHOOSE_AVX3_DL(function) \
  }
