// Keeps a picture in its place on the map when its resolution is reduced.
#pragma once

#include <span>
#include <string_view>

#include "base/rect.hpp"

namespace wavelane {

/// Rewrites the content of a uuid box in place if it is GeoJP2, for a picture whose `pixels` are
/// halved `reduce` times. Throws if it has georeferencing that cannot be rescaled.
void reduce_georeference(std::span<uint8_t> uuid_box, const Rect& pixels, int reduce);

/// Throws if an XML box ties pixels to the map.
void refuse_georeference(std::string_view xml);

}  // namespace wavelane
