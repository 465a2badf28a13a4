// The value of each encoding option that neither the caller nor a preset has set.
#pragma once

#include "plan/encode_plan.hpp"

namespace wavelane {

/// Whether the first three components have the one sampling and depth that the RCT and ICT need.
bool allows_color_transform(const ImageSize& size);

/// Sets the wavelet, the colour transform, the levels and the block size; and for a large picture,
/// what gives random access.
void fill_defaults(const Shape& shape, const ImageSize& size, std::span<const LayerTarget> layers,
                   EncodeOptions& options);

}  // namespace wavelane
