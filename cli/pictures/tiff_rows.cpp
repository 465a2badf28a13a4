// Takes strips and tiles to rows.
#include "pictures/tiff_rows.hpp"

#include <cstring>

#include "pictures/channels.hpp"
#include "pictures/text.hpp"
#include "wavelane/row_streams.hpp"

namespace wavelane::pictures {
namespace {

/// Sample `index` of a row. libtiff puts samples of 16, 24, 32 and 64 bits in the machine's byte
/// order, and leaves the other widths packed from the top bit.
uint64_t sample_at(const uint8_t* row, size_t index, int bits) {
  uint64_t value = 0;
  if (std::endian::native == std::endian::little && (bits == 64 || (bits <= 32 && bits % 8 == 0))) {
    std::memcpy(&value, row + index * (bits / 8), bits / 8);
    return value;
  }
  for (size_t bit = index * bits; bit < (index + 1) * bits; ++bit) {
    value = value << 1 | (row[bit / 8] >> (7 - bit % 8) & 1);
  }
  return value;
}

/// The bits to flip so that white is high and CIELab's a* and b* are unsigned.
uint64_t flip_mask(const Stored& stored, size_t channel) {
  const uint64_t ones = all_ones(stored.channel.precision);
  if (stored.photometric == PHOTOMETRIC_MINISWHITE && channel == 0) return ones;
  if (stored.photometric == PHOTOMETRIC_CIELAB && (channel == 1 || channel == 2))
    return ones / 2 + 1;
  return 0;
}

/// Stores one channel of a block's rows, whose pixels have `step` samples, from sample `first`.
void unpack(std::span<const uint8_t> block, size_t row_size, size_t first, size_t step,
            const Channel& stored, uint64_t flip, const Plane& part) {
  const int spare = 64 - stored.precision;
  visit(part.type, [&]<class T>(T) {
    for (uint32_t y = 0; y < part.height; ++y) {
      for (uint32_t x = 0; x < part.width; ++x) {
        uint64_t value = sample_at(&block[y * row_size], first + x * step, stored.precision) ^ flip;
        if (stored.is_signed) value = int64_t(value << spare) >> spare;
        *reinterpret_cast<T*>(part.at(x, y)) = T(value);
      }
    }
  });
}

/// Whether libtiff gives samples just as a picture holds them.
bool needs_no_unpacking(const Stored& stored, const Shape& shape) {
  return stored.channel.precision == bits_in(shape.sample_type) && flip_mask(stored, 0) == 0 &&
         flip_mask(stored, 1) == 0;
}

class TiffRows final : public PictureRows {
 public:
  TiffRows(std::shared_ptr<const TiffFile> file, const Stored& stored, const Shape& given,
           const Limits& limits)
      : PictureRows(given, limits),
        file_(std::move(file)),
        stored_(stored),
        as_stored_(needs_no_unpacking(stored, shape)) {
    constexpr uint64_t kPartSize = 1 << 20;
    const bool tiled = TIFFIsTiled(file_->handle()) != 0;
    const uint32_t height = stored.channel.height;
    step_ =
        file_->field<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? 1 : stored.count;
    block_width_ =
        tiled ? file_->field<uint32_t>(TIFFTAG_TILEWIDTH).value_or(0) : stored.channel.width;
    block_height_ = std::min(
        height,
        file_->field<uint32_t>(tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP).value_or(height));
    if (block_width_ == 0 || block_height_ == 0)
      fail(ErrorKind::invalid, "the TIFF tiles are empty");
    row_size_ = (block_width_ * step_ * stored.channel.precision + 7) / 8;
    const uint64_t part_height = std::max<uint64_t>(kPartSize / row_size_, 1);
    in_parts_ = block_height_ > 2 * part_height && file_->can_read_rows();
    if (in_parts_) block_height_ = part_height;
    require_memory(std::min(row_size_, UINT64_MAX / block_height_) * block_height_, "a TIFF tile",
                   limits);
  }

  void read(Rows rows, const ImageView& band) override {
    if (rows.first == 0) kept_top_.reset();  // libtiff must see the start of a strip again.
    for (uint32_t y = rows.first; y < rows.end;) {
      const auto top = uint32_t(y - y % block_height_);
      const Rows block{top,
                       uint32_t(std::min<uint64_t>(top + block_height_, stored_.channel.height))};
      const Rows part{y, std::min(rows.end, block.end)};
      const ImageView out = band_of(band, {part.first - rows.first, part.end - rows.first});
      y = part.end;
      if (part.count() == block.count() && step_ == stored_.count) {
        read_blocks(top, out);
        continue;
      }
      if (!kept_)
        kept_.emplace(band_of(shape, {0, uint32_t(block_height_)}),
                      step_ == 1 ? Layout::planar : Layout::interleaved, limits_);
      if (kept_top_ != top) read_blocks(top, band_of(kept_->view(), {0, block.count()}));
      kept_top_ = top;
      copy_band(band_of(kept_->view(), {part.first - top, part.end - top}), out);
    }
  }

 private:
  /// `out` is interleaved or planar as the file is.
  void read_blocks(uint32_t y, const ImageView& out) {
    const uint32_t width = stored_.channel.width;
    const auto read = [&](uint64_t x, size_t plane, std::span<uint8_t> bytes) {
      in_parts_ ? file_->read_rows(y, plane, row_size_, bytes)
                : file_->read_block(x, y, plane, bytes);
    };
    for (size_t first = 0; first < stored_.count; first += step_) {
      for (uint64_t x = 0; x < width; x += block_width_) {
        const auto part = [&](size_t channel) {
          Plane plane = out.planes[channel];
          plane.data = plane.at(x, 0);
          plane.width = std::min(block_width_, width - x);
          return plane;
        };
        const Plane lead = part(first);
        if (as_stored_ && block_width_ == width) {
          read(x, first, {static_cast<uint8_t*>(lead.data), lead.height * row_size_});
          continue;
        }
        block_.resize(lead.height * row_size_);
        read(x, first, block_);
        for (uint32_t row = 0; as_stored_ && row < lead.height; ++row) {
          std::memcpy(lead.at(0, row), &block_[row * row_size_], lead.width * lead.sample_stride);
        }
        for (size_t c = first; !as_stored_ && c < first + step_; ++c) {
          unpack(block_, row_size_, c - first, step_, stored_.channel, flip_mask(stored_, c),
                 part(c));
        }
      }
    }
  }

  std::shared_ptr<const TiffFile> file_;
  Stored stored_;
  bool as_stored_;
  size_t step_;  ///< Samples in a pixel of a block.
  uint64_t block_width_;
  uint64_t block_height_;
  uint64_t row_size_;  ///< Bytes in a row of a block.
  bool in_parts_;      ///< Blocks are a few rows of tall strips.
  std::vector<uint8_t> block_;
  std::optional<Picture> kept_;  ///< A row of blocks.
  std::optional<uint32_t> kept_top_;
};

}  // namespace

OpenPicture tiff_rows(std::shared_ptr<const TiffFile> file, const Stored& stored,
                      const Shape& shape, const Limits& limits) {
  return std::make_unique<TiffRows>(std::move(file), stored, shape, limits);
}

}  // namespace wavelane::pictures
