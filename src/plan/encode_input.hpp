// How every back end reads an encode's job: the range of samples, quantisation and the ROI.
#pragma once

#include <utility>

#include "coding/transforms.hpp"
#include "plan/encode_job.hpp"
#include "plan/tile_plan.hpp"

namespace wavelane {

uint64_t sample_count(const ImageView& view);

/// Whether a sample, before its level shift, is one that a component can have.
template <class In>
bool holds(const SampleRange& range, In value) {
  return std::cmp_greater_equal(value, range.lowest + range.offset) &&
         std::cmp_less_equal(value, range.highest + range.offset);
}

/// Throws for the first sample that is out of range, by channel and then in raster order.
/// If `in` is a ring, it holds the rows `held` of the picture's `total`.
[[noreturn]] void report_bad_sample(const ImageSize& size, const ImageView& in, Rows held = {0, 1},
                                    uint32_t total = 1);

/// What 9/7 analysis multiplies a low band by, before it goes on with it.
constexpr float kLowBandScale = 1 / (kLowGain * kLowGain);

inline int fraction_bits(const EncodeJob& job, bool reversible) {
  return reversible || job.roi ? 0 : kFractionBits;
}

/// Takes a 9/7 band to steps and their fraction: the inverse of what the decoder multiplies by.
inline float quantising_scale(const EncodeJob& job, const Band& band) {
  return float(1 << fraction_bits(job, false)) / (2 * coefficient_scale(band));
}

/// The coefficients of a band that the synthesis of `region`, on the reference grid, reads.
Rect roi_of(const Rect& region, const TileLayout& layout, const Resolution& resolution,
            Orientation orientation);

}  // namespace wavelane
