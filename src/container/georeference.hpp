// Keeps a picture in its place on the map when it is cropped or reduced, in GeoJP2 and in GMLJP2.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/fail.hpp"
#include "base/rect.hpp"

namespace wavelane {

/// How the pixels of a new picture lie on those of a whole one. A new pixel covers the pixels that
/// it replaces, as in GDAL's overviews.
struct Resampling {
  /// Position `p`, from the new picture's edge, is `start + p * scale` from the old one's.
  struct Axis {
    double start = 0;
    double scale = 1;
    int64_t size = 0;  ///< In new pixels.

    /// From the centre of the first old pixel to that of the first new one.
    double centre_shift() const { return start + (scale - 1) / 2; }
  };

  /// For `part` of `whole`, with a new pixel for each `step_x` by `step_y` old ones.
  Resampling(const Rect& whole, const Rect& part, int64_t step_x, int64_t step_y) {
    const Rect pixels = part.subsampled(step_x, step_y);
    axes = {{{double(pixels.x0 * step_x - whole.x0), double(step_x), pixels.width()},
             {double(pixels.y0 * step_y - whole.y0), double(step_y), pixels.height()}}};
    changes = part != whole || step_x != 1 || step_y != 1;
  }

  std::array<Axis, 2> axes;  ///< Across, then down.
  bool changes;
};

[[noreturn]] inline void refuse_georeference(std::string_view form) {
  fail(ErrorKind::unsupported, "the georeferencing is in ", form,
       ", which cannot be corrected for a reduced or cropped picture");
}

/// A picture's place in a projection whose axes are east, then north.
struct MapGrid {
  uint16_t epsg_code = 0;
  std::array<double, 2> first_centre{};
  std::array<std::array<double, 2>, 2> steps{};  ///< To the next column, and to the next row.
};

using Uuid = std::array<uint8_t, 16>;
constexpr Uuid kGeoJp2 = {0xB1, 0x4B, 0xF8, 0xBD, 0x08, 0x3D, 0x4B, 0x43,
                          0xA5, 0xAE, 0x8C, 0xD7, 0xD5, 0xA6, 0xCE, 0x03};

/// Each corrects a box of any content in place, and throws if it has georeferencing that cannot be.
void move_uuid_box(std::span<const uint8_t, 16> id, std::span<uint8_t> data, const Resampling& to);
void move_xml_box(std::string& xml, const Resampling& to);

/// The content of a GeoJP2 box.
std::vector<uint8_t> write_geojp2(const MapGrid& grid);

bool has_gml_grid(std::string_view xml);
/// Only where the projection is known without a database: UTM, and Web Mercator.
std::optional<MapGrid> read_gml_grid(std::string_view xml);

}  // namespace wavelane
