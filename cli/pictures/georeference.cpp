// Wraps GeoTIFF's tags for GeoJP2, and corrects them for a part or a reduction of the picture.
#include "pictures/georeference.hpp"

#include <algorithm>
#include <numeric>

namespace wavelane::pictures {
namespace {

/// In one direction, position `p` in the output is `start + p * scale` in the whole picture.
struct Axis {
  double start = 0;
  double scale = 1;
};

constexpr uint64_t divide_up(uint64_t value, uint64_t by) { return (value + by - 1) / by; }

/// Pixels from the picture's edge to the area that is asked for.
uint64_t pixels_before(const Image& image, const DecodeOptions& options, bool across) {
  if (options.region) return across ? options.region->x : options.region->y;
  if (!options.tile) return 0;
  const Info& info = image.info();
  const uint32_t count =
      across ? *options.tile % info.tiles_across : *options.tile / info.tiles_across;
  uint64_t pixels = 0;
  for (uint32_t i = 0; i < count; ++i) {
    const uint32_t tile = across ? i : i * info.tiles_across;
    const Channel channel = image.shape({.tile = tile, .limits = options.limits}).channels[0];
    pixels += across ? channel.width : channel.height;
  }
  return pixels;
}

Axis axis_of(const Image& image, const DecodeOptions& options, bool across) {
  const Info& info = image.info();
  const auto step = across ? &ComponentInfo::step_x : &ComponentInfo::step_y;
  uint32_t pixel_step = 0;
  for (const ComponentInfo& each : info.components) pixel_step = std::gcd(pixel_step, each.*step);
  uint64_t scale = uint64_t{1} << options.reduce;
  if (options.color == Color::raw) {
    const size_t first = options.components.empty() ? 0 : options.components[0];
    scale *= info.components.at(first).*step / pixel_step;
  }
  const uint64_t origin = divide_up(across ? info.grid.x : info.grid.y, pixel_step);
  const uint64_t first = divide_up(origin + pixels_before(image, options, across), scale) * scale;
  return {double(first - origin), double(scale)};
}

/// Whether whole raster positions are the centres of pixels, and not their top left corners.
bool counts_from_centres(const TiffDirectory& tags) {
  constexpr uint16_t kRasterType = 1025;
  constexpr uint16_t kPixelIsPoint = 2;
  // After a header, each key is its name, a place, a count and a value.
  const std::vector<uint16_t> keys = tags.values<uint16_t>(kGeoKeys, TIFF_SHORT);
  for (size_t at = 4; at + 4 <= keys.size(); at += 4) {
    if (keys[at] == kRasterType) return keys[at + 3] == kPixelIsPoint;
  }
  return false;
}

}  // namespace

bool has_gml_grid(const Info& info) {
  return std::ranges::any_of(info.xml, [](const std::string& xml) {
    return xml.find("RectifiedGrid") != std::string::npos;
  });
}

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

TiffDirectory move_georeference(TiffDirectory tags, const Image& image,
                                const DecodeOptions& options) {
  constexpr size_t kTiepointSize = 6;  // I, J and K in the raster, then X, Y and Z on the map.
  constexpr size_t kMatrixSide = 4;
  std::vector<double> scale = tags.values<double>(kPixelScale, TIFF_DOUBLE);
  std::vector<double> ties = tags.values<double>(kTiepoints, TIFF_DOUBLE);
  std::vector<double> matrix = tags.values<double>(kTransformation, TIFF_DOUBLE);
  for (size_t i = 0; i < 2; ++i) {
    Axis axis = axis_of(image, options, i == 0);
    if (axis.start == 0 && axis.scale == 1) continue;
    if (counts_from_centres(tags)) axis.start += (axis.scale - 1) / 2;
    if (scale.size() >= 2 && scale[i] > 0 && ties.size() == kTiepointSize) {
      // Many readers take a lone tiepoint for the corner. Y falls as rows count up. Readers
      // disagree on what a negative scale means, so that one is left to the other way.
      ties[3 + i] += (axis.start - ties[i]) * (i == 0 ? scale[i] : -scale[i]);
      ties[i] = 0;
    } else {
      for (size_t at = i; at < ties.size(); at += kTiepointSize) {
        ties[at] = (ties[at] - axis.start) / axis.scale;
      }
    }
    if (i < scale.size()) scale[i] *= axis.scale;
    for (size_t row = 0; row + kMatrixSide <= matrix.size(); row += kMatrixSide) {
      matrix[row + 3] += matrix[row + i] * axis.start;
      matrix[row + i] *= axis.scale;
    }
  }
  const auto replace = [&](GeoTag tag, const std::vector<double>& values) {
    tags.remove(tag);
    for (const double value : values) tags.add(tag, TIFF_DOUBLE, value);
  };
  replace(kPixelScale, scale);
  replace(kTiepoints, ties);
  replace(kTransformation, matrix);
  return tags;
}

}  // namespace wavelane::pictures
