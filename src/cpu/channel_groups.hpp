// The encoder's input: which channels are read together, and what their samples must be.
#pragma once

#include <utility>
#include <vector>

#include "plan/encode_job.hpp"
#include "plan/tile_plan.hpp"

namespace wavelane {

/// Neighbouring components of one size that share a colour transform, or their pixels.
struct ChannelGroup {
  uint32_t first = 0;
  uint32_t count = 0;
  bool color_transform = false;  ///< On its first three.
  bool reversible = false;
  uint8_t sample_size = 0;  ///< Bytes in a sample of its top resolution.
};

/// Every tile has the same groups.
std::vector<ChannelGroup> group_channels(const EncodeJob& job);

/// Whether each sample of one plane lies less than a pixel from that of the other.
bool share_pixels(const Plane& a, const Plane& b);

uint64_t sample_count(const ImageView& view);

/// Whether a sample, before its level shift, is one that a component can have.
template <class In>
bool holds(const SampleRange& range, In value) {
  return std::cmp_greater_equal(value, range.lowest + range.offset) &&
         std::cmp_less_equal(value, range.highest + range.offset);
}

/// Throws for the first sample that is out of range, by channel and then in raster order.
[[noreturn]] void report_bad_sample(const EncodeJob& job);

}  // namespace wavelane
