// The metadata that picture files and JPEG 2000 boxes have in common.
#pragma once

#include <tiff.h>

#include <array>
#include <string>
#include <vector>

#include "wavelane/encode.hpp"

namespace wavelane::pictures {

/// Warnings of what was left out or assumed.
using Notes = std::vector<std::string>;

/// Each is empty if it is absent.
struct Annotations {
  std::string xmp;
  std::string exif;          ///< From its TIFF header on.
  std::string georeference;  ///< A TIFF file of one pixel with GeoTIFF's tags, as GeoJP2 has it.
};

/// The tags that mean the same in a TIFF file and in Exif, whatever becomes of the pixels.
inline constexpr std::array<uint16_t, 7> kDescriptiveTags = {
    TIFFTAG_DOCUMENTNAME, TIFFTAG_MAKE,   TIFFTAG_MODEL,    TIFFTAG_ORIENTATION,
    TIFFTAG_DATETIME,     TIFFTAG_ARTIST, TIFFTAG_COPYRIGHT};

/// What comes before Exif data in JPEG, and in the boxes of some writers.
inline constexpr std::string_view kExifPrefix{"Exif\0\0", 6};

/// A UUID box for each.
Metadata to_boxes(const Annotations& annotations);

/// The boxes that hold for the picture which `options` decode. Notes what is left out.
Metadata metadata_of(const Image& image, const DecodeOptions& options, Notes& notes);

/// Those that describe the picture which `options` decode. Notes the boxes that are none of them.
Annotations annotations_of(const Image& image, const DecodeOptions& options, Notes& notes);

/// Notes an orientation other than upright, since samples are coded as they are stored.
void note_orientation(const Annotations& annotations, Notes& notes);

}  // namespace wavelane::pictures
