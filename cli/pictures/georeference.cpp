// Wraps GeoTIFF's tags for GeoJP2.
#include "pictures/georeference.hpp"

namespace wavelane::pictures {

std::string to_geojp2(TiffDirectory tags) {
  if (tags.empty()) return {};
  for (const uint16_t tag : {TIFFTAG_IMAGEWIDTH, TIFFTAG_IMAGELENGTH, TIFFTAG_COMPRESSION,
                             TIFFTAG_PHOTOMETRIC, TIFFTAG_STRIPBYTECOUNTS}) {
    tags.add_short(tag, 1);  // One grey pixel, not compressed.
  }
  tags.add_short(TIFFTAG_BITSPERSAMPLE, 8);
  TiffDirectory sized = tags;
  sized.add_long(TIFFTAG_STRIPOFFSETS, 0);
  tags.add_long(TIFFTAG_STRIPOFFSETS, sized.serialize<uint32_t>().size());
  return tags.serialize<uint32_t>() + '\0';
}

}  // namespace wavelane::pictures
