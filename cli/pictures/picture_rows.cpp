// Rows from memory, from plain samples in a file, and from JPEG 2000.
#include "pictures/picture_rows.hpp"

#include <utility>

#include "pictures/channels.hpp"
#include "pictures/pipe.hpp"
#include "wavelane/row_streams.hpp"

namespace wavelane::pictures {
namespace {

class HeldRows final : public PictureRows {
 public:
  explicit HeldRows(Picture picture)
      : PictureRows(picture.shape(), {.max_samples = UINT64_MAX}), picture_(std::move(picture)) {}

  void read(Rows rows, const ImageView& band) override {
    copy_band(band_of(picture_.view(), rows), band);
  }
  Picture load() override { return std::move(picture_); }
  const Picture* held() const override { return &picture_; }

 private:
  Picture picture_;
};

class StoredRows final : public PictureRows {
 public:
  StoredRows(ByteStream stream, const Shape& stored, std::endian order, const Limits& limits,
             EndCheck after)
      : PictureRows(stored, limits),
        stream_(std::move(stream)),
        start_(stream_.position()),
        order_(order),
        after_(std::move(after)) {
    stream_.require(packed_size(shape));
    if (is_pipe(stream_.source())) return;
    stream_.seek(start_ + packed_size(shape));
    check_end();
  }

  void read(Rows rows, const ImageView& band) override {
    stream_.seek(start_ + rows.first * uint64_t(band.planes[0].row_stride));
    stream_.read_samples(shape, order_, band);
    if (rows.end == shape.channels[0].height) check_end();
  }

  bool can_restart() const override { return !is_small() && !is_pipe(stream_.source()); }

 private:
  void check_end() {
    if (after_) notes = std::exchange(after_, {})(stream_);
  }

  ByteStream stream_;
  uint64_t start_;
  std::endian order_;
  EndCheck after_;
};

class DecodedRows final : public PictureRows {
 public:
  DecodedRows(const Image& image, const DecodeOptions& options)
      : PictureRows(image.shape(options), options.limits), image_(image), options_(options) {}

  void read(Rows rows, const ImageView& band) override {
    if (rows.first == 0) reader_.emplace(image_, options_);
    reader_->read(band);
    if (rows.end < row_count(shape)) return;
    report = reader_->report();
    reader_.reset();
  }

  Picture load() override { return decode(image_, options_); }

 private:
  Image image_;
  DecodeOptions options_;
  std::optional<RowReader> reader_;
};

}  // namespace

PictureRows::PictureRows(Shape stored, const Limits& limits)
    : shape(std::move(stored)), limits_(limits) {
  require_samples(shape, limits);
}

bool PictureRows::is_small() const {
  constexpr uint64_t kMostKept = 128 << 20;
  return packed_size(shape) <= std::min(kMostKept, limits_.max_memory / 4);
}

Picture PictureRows::load() {
  Picture picture(shape, Layout::interleaved, limits_);
  read({0, row_count(shape)}, picture.view());
  return picture;
}

OpenPicture hold(Picture picture) { return std::make_unique<HeldRows>(std::move(picture)); }

OpenPicture stored_rows(ByteStream stream, const Shape& shape, std::endian order,
                        const Limits& limits, EndCheck after) {
  return std::make_unique<StoredRows>(std::move(stream), shape, order, limits, std::move(after));
}

OpenPicture decoded_rows(const Image& image, const DecodeOptions& options) {
  return std::make_unique<DecodedRows>(image, options);
}

}  // namespace wavelane::pictures
