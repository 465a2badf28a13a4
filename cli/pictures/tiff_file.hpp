// A TIFF file, opened with libtiff over a source.
#pragma once

#include <tiffio.h>

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "wavelane/wavelane.hpp"

namespace wavelane::pictures {

class TiffFile {
 public:
  explicit TiffFile(const Source& source);
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;

  TIFF* handle() const { return tiff_.get(); }

  uint32_t page_count() const { return TIFFNumberOfDirectories(handle()); }
  /// Makes `page` the one that is read, in place of the first.
  void turn_to(uint32_t page) const;

  /// `T` must be the type that libtiff documents for `tag`.
  template <class T>
  std::optional<T> field(uint32_t tag) const {
    T value{};
    return TIFFGetField(handle(), tag, &value) != 0 ? std::optional(value) : std::nullopt;
  }

  /// For a tag that libtiff gives as a count and a pointer. Empty if it is absent.
  template <class T, class Count>
  std::span<const T> array(uint32_t tag) const {
    Count count = 0;
    const T* values = nullptr;
    if (TIFFGetField(handle(), tag, &count, &values) == 0) return {};
    return {values, count};
  }

  /// Fills `out` from the strip or tile that starts at `x`, `y` in `plane`, or throws.
  void read_block(uint32_t x, uint32_t y, uint16_t plane, std::span<uint8_t> out) const;
  /// Whether parts of strips can be read, from top to bottom.
  bool can_read_rows() const;
  /// Then fills `out` with the rows from `y` on, of `row_size` bytes each.
  void read_rows(uint32_t y, uint16_t plane, size_t row_size, std::span<uint8_t> out) const;
  /// All pixels as libtiff converts them, in the order that they are stored. Red is the low byte.
  std::vector<uint32_t> read_rgba(uint32_t width, uint32_t height) const;

 private:
  static tmsize_t on_read(thandle_t self, void* out, tmsize_t count);
  static toff_t on_seek(thandle_t self, toff_t offset, int origin);
  bool lies_plain() const;
  [[noreturn]] void fail_to_read() const;

  const Source& source_;
  uint64_t position_ = 0;
  bool ran_out_ = false;  ///< A read passed the end of the file.
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
};

}  // namespace wavelane::pictures
