// GeoTIFF's tags, which tie the pixels of a picture to places on a map.
#pragma once

#include <array>
#include <string>

#include "pictures/tiff_directory.hpp"

namespace wavelane::pictures {

enum GeoTag : uint16_t {
  kPixelScale = 33550,
  kTiepoints = 33922,
  kTransformation = 34264,
  kGeoKeys = 34735,
  kGeoDoubles = 34736,
  kGeoText = 34737,
  kNoData = 42113,  ///< GDAL's own.
};

inline constexpr std::array<uint16_t, 7> kGeoTags = {
    kPixelScale, kTiepoints, kTransformation, kGeoKeys, kGeoDoubles, kGeoText, kNoData};

/// Whether an XML box places the picture on a map, as GMLJP2 does.
bool has_gml_grid(const Info& info);

/// The content of a GeoJP2 box. Empty if `tags` is.
std::string to_geojp2(TiffDirectory tags);

/// Turns the tags of the whole of `image` into those of the picture that `options` decode. A
/// reduced pixel covers the pixels that it replaces, as in GDAL's overviews.
TiffDirectory move_georeference(TiffDirectory tags, const Image& image,
                                const DecodeOptions& options);

}  // namespace wavelane::pictures
