// The samples of a TIFF file: strips or tiles, interleaved or planar, of any width.
#pragma once

#include "pictures/picture_rows.hpp"
#include "pictures/tiff_file.hpp"

namespace wavelane::pictures {

/// How the file stores its samples.
struct Stored {
  Channel channel;
  uint16_t count = 1;  ///< Samples in a pixel.
  uint16_t photometric = PHOTOMETRIC_MINISBLACK;
};

/// It holds one row of tiles, or one strip unless that can be read in parts.
OpenPicture tiff_rows(std::shared_ptr<const TiffFile> file, const Stored& stored,
                      const Shape& shape, const Limits& limits);

}  // namespace wavelane::pictures
