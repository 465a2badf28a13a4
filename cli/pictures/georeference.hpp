// GeoTIFF's tags, which tie the pixels of a picture to places on a map.
#pragma once

#include <array>
#include <string>

#include "pictures/tiff_directory.hpp"

namespace wavelane::pictures {

inline constexpr uint16_t kNoDataTag = 42113;  ///< GDAL's own.
/// Before it: pixel scale, tie points, transformation, and three for the keys.
inline constexpr std::array<uint16_t, 7> kGeoTags = {33550, 33922, 34264,     34735,
                                                     34736, 34737, kNoDataTag};

/// The content of a GeoJP2 box. Empty if `tags` is.
std::string to_geojp2(TiffDirectory tags);

}  // namespace wavelane::pictures
