// A directory of TIFF tags, as TIFF files, Exif data and GeoJP2 boxes hold them.
//
// libtiff opens only whole pictures, and must seek in what it writes.
#pragma once

#include <tiff.h>

#include <cstdint>
#include <cstring>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wavelane/wavelane.hpp"

namespace wavelane::pictures {

class TiffDirectory {
 public:
  /// Reads those of `tags` that are in the directory at `offset`, or else in the first.
  static TiffDirectory read(const Source& source, std::span<const uint16_t> tags,
                            const Limits& limits, std::optional<uint64_t> offset = {});
  /// The same for a file in memory. No bytes give no tags.
  static TiffDirectory read(std::string_view bytes, std::span<const uint16_t> tags);

  bool empty() const { return fields_.empty(); }
  bool has(uint16_t tag) const { return fields_.contains(tag); }

  /// Empty unless `tag` is there, with that type.
  template <class T>
  std::vector<T> values(uint16_t tag, TIFFDataType type) const {
    if (!has(tag) || fields_.at(tag).type != type || bytes(tag).empty()) return {};
    std::vector<T> out(bytes(tag).size() / sizeof(T));
    std::memcpy(out.data(), bytes(tag).data(), bytes(tag).size());
    return out;
  }
  /// The values of `tag` in the machine's byte order, whatever their type.
  std::string_view bytes(uint16_t tag) const;

  /// Adds values to `tag`, given as their bytes.
  void add_bytes(uint16_t tag, TIFFDataType type, std::string_view values);
  /// Adds one value to `tag`.
  template <class T>
  void add(uint16_t tag, TIFFDataType type, T value) {
    add_bytes(tag, type, {reinterpret_cast<const char*>(&value), sizeof value});
  }
  void add_short(uint16_t tag, uint64_t value) { add(tag, TIFF_SHORT, uint16_t(value)); }
  void add_long(uint16_t tag, uint64_t value) { add(tag, TIFF_LONG, uint32_t(value)); }
  void add_rational(uint16_t tag, TIFFDataType type, double value);
  /// Takes the tags of `other` that are not here yet.
  void merge(TiffDirectory other) { fields_.merge(other.fields_); }
  void remove(uint16_t tag) { fields_.erase(tag); }

  /// A file header and this directory, in the machine's byte order. `Offset` is `uint32_t` for
  /// classic TIFF and `uint64_t` for BigTIFF.
  template <class Offset>
  std::string serialize() const;

 private:
  struct Field {
    TIFFDataType type = TIFF_NOTYPE;
    std::string bytes;
  };
  std::map<uint16_t, Field> fields_;  // The format wants them in rising order.
};

}  // namespace wavelane::pictures
