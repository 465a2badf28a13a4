// Interleaves, scales alpha, packs bits and orders bytes for the writers.
#include "pictures/rows.hpp"

#include <algorithm>
#include <cmath>

#include "pictures/channels.hpp"

namespace wavelane::pictures {
namespace {

class PlainWriter final : public BandWriter {
 public:
  PlainWriter(const Shape& shape, const Storage& storage, OutputFile& file)
      : shape_(shape), storage_(storage), file_(file) {}

  void write(const ImageView& band) override {
    if (storage_.channel || has_like_sizes(shape_)) return write(band, storage_);
    Storage storage = storage_;
    for (size_t c = 0; c < shape_.channels.size(); ++c) {
      storage.channel = c;
      write(band, storage);
    }
  }

 private:
  void write(const ImageView& band, const Storage& storage) {
    RowPacker packer(shape_, band, storage);
    if (packer.row_size() == 0 || packer.height() == 0) return;
    if (packer.is_as_stored())
      return file_.write(std::span(packer.row(0).data(), packer.row_size() * packer.height()));
    for (uint32_t y = 0; y < packer.height(); ++y) file_.write(packer.row(y));
  }

  const Shape& shape_;
  Storage storage_;
  OutputFile& file_;
};

}  // namespace

void convert_order(std::span<std::byte> bytes, size_t sample_size, std::endian order) {
  if (order == std::endian::native || sample_size == 1) return;
  if (sample_size == 2) {  // The common case, in a form that compilers vectorise.
    for (uint16_t& sample :
         std::span(reinterpret_cast<uint16_t*>(bytes.data()), bytes.size() / 2)) {
      sample = std::rotl(sample, 8);
    }
    return;
  }
  for (size_t at = 0; at < bytes.size(); at += sample_size) {
    std::ranges::reverse(bytes.subspan(at, sample_size));
  }
}

RowPacker::RowPacker(const Shape& shape, const ImageView& band, const Storage& storage)
    : storage_(storage),
      planes_(band.planes),
      channels_(shape.channels),
      colors_(colors_of(shape).count) {
  if (storage.channel) {
    planes_ = planes_.subspan(*storage.channel, 1);
    channels_ = channels_.subspan(*storage.channel, 1);
  }
  const auto sample_size = ptrdiff_t(size_of(planes_[0].type));
  for (size_t c = 0; c < planes_.size(); ++c) {
    const Plane& plane = planes_[c];
    if (storage.straight_alpha && c >= colors_ && channels_[c].role == Role::premultiplied_alpha) {
      divisor_ = c;
    }
    const bool interleaved = plane.at(0, 0) == planes_[0].at(0, 0) + c * sample_size &&
                             plane.sample_stride == std::ssize(planes_) * sample_size;
    stored_alike_ &=
        interleaved && bits_in(plane.type) == storage.bits && !needs_scaling(c) && !divisor_;
  }
}

std::span<const std::byte> RowPacker::row(uint32_t y) {
  if (stored_alike_) {
    const std::span<const std::byte> own(planes_[0].at(0, y), row_size());
    if (storage_.bits == 8 || storage_.order == std::endian::native) return own;
    packed_.assign(own.begin(), own.end());
  } else {
    convert(y);
  }
  convert_order(packed_, (storage_.bits + 7) / 8, storage_.order);
  return packed_;
}

bool RowPacker::is_as_stored() const {
  return stored_alike_ && (storage_.bits == 8 || storage_.order == std::endian::native) &&
         planes_[0].row_stride == ptrdiff_t(row_size());
}

bool RowPacker::needs_scaling(size_t channel) const {
  const Channel& alpha = channels_[channel];
  return storage_.opaque != 0 && channel >= colors_ && is_alpha(alpha.role) && !alpha.is_signed &&
         highest_value(alpha) != storage_.opaque;
}

void RowPacker::convert(uint32_t y) {
  packed_.assign(row_size(), std::byte{0});
  if (divisor_) load_row(planes_[*divisor_], y, alphas_);
  for (size_t c = 0; c < planes_.size(); ++c) {
    load_row(planes_[c], y, values_);
    if (divisor_ && c < colors_) divide_by_alpha(c);
    if (needs_scaling(c)) scale_alpha(c);
    store(c);
  }
}

void RowPacker::divide_by_alpha(size_t channel) {
  const uint64_t opaque = highest_value(channels_[*divisor_]);
  const uint64_t highest = highest_value(channels_[channel]);
  for (size_t x = 0; x < values_.size(); ++x) {
    const uint64_t alpha = alphas_[x];
    if (alpha != 0) values_[x] = std::min(highest, (values_[x] * opaque + alpha / 2) / alpha);
  }
}

void RowPacker::scale_alpha(size_t channel) {
  // The factor is split so that opaque stays exact in containers wider than a double.
  const uint64_t highest = highest_value(channels_[channel]);
  const uint64_t whole = storage_.opaque / highest;
  const double fraction = double(storage_.opaque % highest) / double(highest);
  for (uint64_t& alpha : values_) alpha = alpha * whole + std::llround(double(alpha) * fraction);
}

void RowPacker::store(size_t channel) {
  const int bits = storage_.bits;
  if (bits < 8) {
    for (size_t x = 0; x < values_.size(); ++x) {
      packed_[x * bits / 8] |= std::byte(values_[x] << (8 - bits - x * bits % 8));
    }
    return;
  }
  // Narrowing keeps the low bits, which is right for signed values too.
  visit(integer_type(bits, false), [&]<class T>(T) {
    T* const out = reinterpret_cast<T*>(packed_.data()) + channel;
    const size_t step = planes_.size();
    for (size_t x = 0; x < values_.size(); ++x) out[x * step] = static_cast<T>(values_[x]);
  });
}

std::unique_ptr<BandWriter> write_rows(const Shape& shape, const Storage& storage,
                                       OutputFile& file) {
  return std::make_unique<PlainWriter>(shape, storage, file);
}

}  // namespace wavelane::pictures
