// What a codestream's headers become when its highest resolutions are dropped.
#pragma once

#include "codestream/image_size.hpp"
#include "codestream/settings.hpp"

namespace wavelane {

/// The grid after `reduce` halvings, without the tiles that they leave empty. Throws if SIZ cannot
/// describe the tiles that remain.
ImageSize reduced_size(const ImageSize& size, int reduce);

/// The tile of `size` that becomes `tile` of `reduced`.
uint32_t unreduced_tile(const ImageSize& size, const ImageSize& reduced, uint32_t tile, int reduce);

/// Calls `visit(ComponentCoding&)` for the COD and each COC of a header.
template <class Visit>
void for_each_coding(Settings& settings, Visit&& visit) {
  if (settings.coding.common) visit(*settings.coding.common);
  for (auto& [component, coding] : settings.coding.special) visit(coding);
}

/// Precincts and steps are listed from the lowest resolution up, so they stay as they are.
void drop_levels(Settings& settings, int reduce);

}  // namespace wavelane
