// Rescales the GeoTIFF tags of a GeoJP2 box (OGC 19-008r4, 7.2 and 7.3).
#include "container/georeference.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>

#include "base/fail.hpp"

namespace wavelane {
namespace {

using Uuid = std::array<uint8_t, 16>;

constexpr Uuid kGeoJp2 = {0xB1, 0x4B, 0xF8, 0xBD, 0x08, 0x3D, 0x4B, 0x43,
                          0xA5, 0xAE, 0x8C, 0xD7, 0xD5, 0xA6, 0xCE, 0x03};
constexpr Uuid kWorldFile = {0x96, 0xA9, 0xF1, 0xF1, 0xDC, 0x98, 0x40, 0x2D,
                             0xA7, 0xAE, 0xD6, 0x8E, 0x34, 0x45, 0x18, 0x09};

enum Tag : uint16_t {
  kPixelScale = 33550,
  kIntergraphMatrix = 33920,
  kTiePoints = 33922,
  kTransformation = 34264,
  kGeoKeys = 34735,
  kRationalPolynomials = 50844,
};

[[noreturn]] void refuse(std::string_view what) {
  fail(ErrorKind::unsupported, "cannot reduce the picture: its georeferencing, ", what,
       ", cannot be rescaled; the bare codestream can be reduced");
}

// The first directory of a TIFF file, whose arrays can be changed in place.
class Tiff {
 public:
  explicit Tiff(std::span<uint8_t> bytes) : bytes_(bytes) {
    little_endian_ = field(0, 1)[0] == 'I';
    if (number(2, 2) != 42) malformed();
    const uint64_t directory = number(4, 4);
    for (uint64_t i = 0; i < number(directory, 2); ++i) {
      const uint64_t entry = directory + 2 + 12 * i;
      entries_[uint16_t(number(entry, 2))] = entry;
    }
  }

  size_t count(Tag tag) const {
    return entries_.contains(tag) ? number(entries_.at(tag) + 4, 4) : 0;
  }
  uint64_t word(Tag tag, size_t index) const { return number(place(tag, kShort, 2, index), 2); }
  double real(Tag tag, size_t index) const {
    return std::bit_cast<double>(number(place(tag, kDouble, 8, index), 8));
  }

  void set(Tag tag, size_t index, double value) {
    const auto bytes = field(place(tag, kDouble, 8, index), 8);
    for (size_t i = 0; i < 8; ++i) {
      bytes[little_endian_ ? i : 7 - i] = uint8_t(std::bit_cast<uint64_t>(value) >> 8 * i);
    }
  }

 private:
  enum Type { kShort = 3, kDouble = 12 };

  [[noreturn]] static void malformed() { refuse("in a malformed GeoJP2 box"); }

  std::span<uint8_t> field(uint64_t offset, size_t size) const {
    if (offset + size > bytes_.size()) malformed();
    return bytes_.subspan(offset, size);
  }

  uint64_t number(uint64_t offset, size_t size) const {
    const auto bytes = field(offset, size);
    uint64_t value = 0;
    for (size_t i = 0; i < size; ++i) value = value << 8 | bytes[little_endian_ ? size - 1 - i : i];
    return value;
  }

  // No array here is short enough to lie in its entry.
  uint64_t place(Tag tag, Type type, size_t size, size_t index) const {
    if (index >= count(tag) || number(entries_.at(tag) + 2, 2) != type) malformed();
    return number(entries_.at(tag) + 8, 4) + index * size;
  }

  std::span<uint8_t> bytes_;
  bool little_endian_ = false;
  std::map<uint16_t, uint64_t> entries_;
};

// The raster coordinate of the first pixel's centre.
double first_centre(const Tiff& tiff) {
  constexpr uint64_t kRasterType = 1025;
  constexpr uint64_t kPixelIsPoint = 2;
  for (size_t key = 4; key + 4 <= tiff.count(kGeoKeys); key += 4) {
    if (tiff.word(kGeoKeys, key) == kRasterType && tiff.word(kGeoKeys, key + 3) == kPixelIsPoint) {
      return 0;
    }
  }
  return 0.5;
}

// The wavelet centres a reduced sample on the first of those that it stands for. So along each axis
// an old raster coordinate is `scale` times the new one, plus `shift`.
void rescale(Tiff tiff, const Rect& pixels, int reduce) {
  if (tiff.count(kRationalPolynomials) > 0) refuse("in rational polynomials");
  if (tiff.count(kIntergraphMatrix) > 0) refuse("in an Intergraph matrix");
  const double scale = std::ldexp(1.0, reduce);
  for (const size_t axis : {0, 1}) {
    const int64_t origin = axis == 0 ? pixels.x0 : pixels.y0;
    const int64_t skipped = (ceil_shift(origin, reduce) << reduce) - origin;
    const double shift = double(skipped) + first_centre(tiff) * (1 - scale);
    if (tiff.count(kPixelScale) > 0)
      tiff.set(kPixelScale, axis, tiff.real(kPixelScale, axis) * scale);
    for (size_t i = axis; i < tiff.count(kTiePoints); i += 6) {
      tiff.set(kTiePoints, i, (tiff.real(kTiePoints, i) - shift) / scale);
    }
    for (size_t row = 0; row < tiff.count(kTransformation); row += 4) {
      const double slope = tiff.real(kTransformation, row + axis);
      tiff.set(kTransformation, row + axis, slope * scale);
      tiff.set(kTransformation, row + 3, tiff.real(kTransformation, row + 3) + slope * shift);
    }
  }
}

}  // namespace

void reduce_georeference(std::span<uint8_t> uuid_box, const Rect& pixels, int reduce) {
  if (uuid_box.size() < sizeof(Uuid)) return;
  const auto id = uuid_box.first(sizeof(Uuid));
  if (std::ranges::equal(id, kWorldFile)) refuse("in a world file box");
  if (std::ranges::equal(id, kGeoJp2)) rescale(Tiff(uuid_box.subspan(id.size())), pixels, reduce);
}

void refuse_georeference(std::string_view xml) {
  const auto has = [&](std::string_view name) { return xml.find(name) != std::string_view::npos; };
  if (has("RectifiedGrid") || has("ReferenceableGrid")) refuse("in GML");
  if (has("LINE_NUM_COEFF")) refuse("in rational polynomials");
}

}  // namespace wavelane
