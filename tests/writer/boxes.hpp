// Builds the boxes of JP2, JPH and JPX files (T.800 annex I).
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "writer/bits.hpp"
#include "writer/settings.hpp"

namespace wavelane::writer {

/// EnumCS values.
enum class Space { cmyk = 12, lab = 14, srgb = 16, gray = 17, sycc = 18, esycc = 24 };

/// An entry of cmap.
struct Mapping {
  int component = 0;
  int palette_column = -1;  ///< Negative to use the component as it is.
};

/// An entry of cdef.
struct Definition {
  int channel = 0;
  int type = 0;         ///< 0 colour, 1 opacity, 2 premultiplied opacity.
  int association = 0;  ///< A colour, counted from 1, or 0 for the whole image.
};

struct PaletteColumn {
  Component depth;
  std::vector<int64_t> entries;
};

Bytes box(std::string_view type, const Bytes& content);
/// The 16 bytes before the content of a box with a 64-bit length.
Bytes long_box_header(std::string_view type, uint64_t content_size);

/// The signature and file type boxes.
Bytes file_start(std::string_view brand = "jp2 ");
/// ihdr, and bpcc if the components' depths differ.
Bytes image_header(const Settings& settings);
Bytes color_box(Space space, const Bytes& parameters = {});
Bytes icc_box(const Bytes& profile);
Bytes palette_box(const std::vector<PaletteColumn>& columns);
Bytes mapping_box(const std::vector<Mapping>& channels);
Bytes definition_box(const std::vector<Definition>& channels);
/// resc or resd, for `x * 10^exponent` and `y * 10^exponent` points a metre.
Bytes density_box(std::string_view type, int x, int y, int exponent);

/// A whole file. `description` is what jp2h holds after the image header.
Bytes boxed(const Settings& settings, const Bytes& description, const Bytes& codestream,
            std::string_view brand = "jp2 ");

}  // namespace wavelane::writer
