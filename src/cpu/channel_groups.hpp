// The encoder's input: which channels are read together.
#pragma once

#include <vector>

#include "plan/encode_input.hpp"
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

}  // namespace wavelane
