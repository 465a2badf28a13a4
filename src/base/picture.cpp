// Packed sample buffers.
#include "wavelane/picture.hpp"

#include "base/budget.hpp"
#include "base/guard.hpp"
#include "base/huge_pages.hpp"

namespace wavelane {

SampleType narrowest_type(std::span<const Channel> channels) {
  const auto with_sign = [](const Channel& channel) { return channel.is_signed; };
  const bool any_signed = std::any_of(channels.begin(), channels.end(), with_sign);
  int bits = 1;
  for (const Channel& channel : channels) {
    bits = std::max(bits, channel.precision + (any_signed && !channel.is_signed ? 1 : 0));
  }
  return integer_type(bits, any_signed);
}

uint64_t packed_size(const Shape& shape) {
  uint64_t samples = 0;
  for (const Channel& channel : shape.channels) {
    samples = saturating_add(samples, uint64_t{channel.width} * channel.height);
  }
  const uint64_t bytes = saturating_mul(samples, size_of(shape.sample_type));
  if (bytes > uint64_t{PTRDIFF_MAX}) fail(ErrorKind::limit, "the picture is too large to address");
  return bytes;
}

ImageView packed_view(const Shape& shape, Layout layout, void* data) {
  const auto like_first = [&](const Channel& channel) {
    return channel.width == shape.channels[0].width && channel.height == shape.channels[0].height;
  };
  const bool interleaved = layout == Layout::interleaved &&
                           std::all_of(shape.channels.begin(), shape.channels.end(), like_first);
  const auto size = ptrdiff_t(size_of(shape.sample_type));
  const ptrdiff_t sample_stride = interleaved ? size * ptrdiff_t(shape.channels.size()) : size;

  ImageView view;
  auto* next = static_cast<std::byte*>(data);
  for (const Channel& channel : shape.channels) {
    const ptrdiff_t row_stride = sample_stride * channel.width;
    view.planes.push_back(
        {next, shape.sample_type, channel.width, channel.height, sample_stride, row_stride});
    if (channel.width > 0 && channel.height > 0) {
      next += interleaved ? size : row_stride * channel.height;
    }
  }
  return view;
}

Picture::Picture(Shape shape, Layout layout, const Limits& limits)
    : shape_(std::move(shape)), size_(packed_size(shape_)) {
  Budget budget(limits.max_memory);
  const Charge charge(budget, size_);
  guard([&] {
    data_ = std::make_unique_for_overwrite<std::byte[]>(size_);
    prefer_huge_pages(data_.get(), size_);
    view_ = packed_view(shape_, layout, data_.get());
  });
}

}  // namespace wavelane
