// Turns the rows of a picture into the bytes that a file stores, one row at a time.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "pictures/writer.hpp"

namespace wavelane::pictures {

/// Copies row `y` of `plane` into `row`, whatever its type and stride.
template <class Value>
void load_row(const Plane& plane, uint32_t y, std::vector<Value>& row) {
  row.resize(plane.width);
  visit(plane.type, [&]<class T>(T) {
    const std::byte* sample = plane.at(0, y);
    for (Value& value : row) {
      value = static_cast<Value>(+*reinterpret_cast<const T*>(sample));
      sample += plane.sample_stride;
    }
  });
}

/// Converts samples of `sample_size` bytes, in place, between `order` and the machine's order.
void convert_order(std::span<std::byte> bytes, size_t sample_size, std::endian order);

/// How a file stores pixels: interleaved, each row from a byte boundary.
struct Storage {
  int bits = 8;  ///< 8, 16, 32 or 64; or 1, 2 or 4, packed from the top bit, for a lone channel.
  std::endian order = std::endian::big;
  uint64_t opaque = 0;            ///< What alpha channels are scaled to; 0 leaves them alone.
  bool straight_alpha = false;    ///< Colours must be divided by a premultiplied alpha.
  std::optional<size_t> channel;  ///< Stores this channel alone.

  size_t size(size_t pixels, size_t channels) const { return (pixels * channels * bits + 7) / 8; }
};

/// Gives the band's own memory where that is already as the file wants it.
class RowPacker {
 public:
  RowPacker(const Shape& shape, const ImageView& band, const Storage& storage);

  uint32_t height() const { return planes_[0].height; }
  size_t row_size() const { return storage_.size(planes_[0].width, planes_.size()); }
  /// Whether all rows together are, as they lie, what the file wants.
  bool is_as_stored() const;
  /// Valid until the next call.
  std::span<const std::byte> row(uint32_t y);

 private:
  bool needs_scaling(size_t channel) const;
  void convert(uint32_t y);
  void divide_by_alpha(size_t channel);
  void scale_alpha(size_t channel);
  void store(size_t channel);

  Storage storage_;
  std::span<const Plane> planes_;
  std::span<const Channel> channels_;
  size_t colors_;
  std::optional<size_t> divisor_;  ///< The premultiplied alpha channel, if it must be undone.
  bool stored_alike_ = true;       ///< Memory and file differ in byte order at most.
  std::vector<uint64_t> values_;
  std::vector<uint64_t> alphas_;
  std::vector<std::byte> packed_;
};

/// Row after row; or if the channels' sizes differ, channel after channel. It borrows `shape`.
std::unique_ptr<BandWriter> write_rows(const Shape& shape, const Storage& storage,
                                       OutputFile& file);

}  // namespace wavelane::pictures
