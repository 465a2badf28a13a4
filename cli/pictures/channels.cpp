// Sorts channels into colours and extras, and refuses what a format cannot hold.
#include "pictures/channels.hpp"

#include <algorithm>
#include <bit>

#include "pictures/text.hpp"

namespace wavelane::pictures {
namespace {

size_t color_count(ColorSpace space) {
  if (space == ColorSpace::unknown) return 0;
  return space == ColorSpace::gray ? 1 : space == ColorSpace::cmyk ? 4 : 3;
}

/// Gathers the bits of all samples, once moved so that the lowest value is zero.
template <class T>
bool fit(const T* samples, size_t count, size_t step, const Channel& channel) {
  const auto lowest = T(lowest_value(channel));
  T bits = 0;
  for (size_t i = 0; i < count; ++i) bits |= T(samples[i * step] - lowest);
  return bits <= all_ones(channel.precision);
}

}  // namespace

Colors colors_of(const Shape& shape) {
  const std::span channels(shape.channels);
  ColorSpace space = shape.color_space;
  if (space == ColorSpace::unknown) {
    space = channels.size() <= 4 ? ColorSpace::rgb : ColorSpace::gray;
  }
  const size_t count = color_count(space);
  if (count > channels.size()) return {};
  if (std::ranges::any_of(channels.first(count), is_alpha, &Channel::role)) return {};
  return {space, count};
}

int greatest_precision(std::span<const Channel> channels) {
  return std::ranges::max(channels, {}, &Channel::precision).precision;
}

bool has_like_sizes(const Shape& shape) {
  return std::ranges::all_of(shape.channels, [&](const Channel& channel) {
    return channel.width == shape.channels[0].width && channel.height == shape.channels[0].height;
  });
}

int container_bits(const Shape& shape) {
  const Channel& first = shape.channels[0];
  const bool packs = shape.channels.size() == 1 && !first.is_signed && first.precision < 8 &&
                     std::has_single_bit(unsigned(first.precision));
  return packs ? first.precision : bits_in(shape.sample_type);
}

Shape uniform_shape(Channel channel, size_t count, ColorSpace space) {
  constexpr size_t kMostChannels = 65535;
  if (channel.width == 0 || channel.height == 0 || count == 0) {
    fail(ErrorKind::invalid, "the picture has no samples");
  }
  if (count > kMostChannels) {
    fail(ErrorKind::unsupported, "the picture has ", count, " channels, over ", kMostChannels);
  }
  if (channel.precision < 1 || channel.precision > 64) {
    fail(ErrorKind::unsupported, "samples of ", channel.precision, " bits are not supported");
  }
  if (count < color_count(space)) {
    fail(ErrorKind::invalid, "the picture has too few channels for ", name(space));
  }
  Shape shape{.sample_type = integer_type(channel.precision, channel.is_signed),
              .color_space = space};
  for (size_t c = 0; c < count; ++c) {
    channel.role = c < color_count(space) ? Role::color : Role::other;
    shape.channels.push_back(channel);
  }
  return shape;
}

void require_samples(const Shape& shape, const Limits& limits) {
  if (packed_size(shape) / size_of(shape.sample_type) > limits.max_samples) {
    fail(ErrorKind::limit, "the picture passes the limit of ", limits.max_samples, " samples");
  }
}

Picture allocate(const Shape& shape, const Limits& limits, Layout layout) {
  require_samples(shape, limits);
  return {shape, layout, limits};
}

std::span<std::byte> bytes_of(const ImageView& band) {
  size_t size = 0;
  for (const Plane& plane : band.planes)
    size += size_t{plane.width} * plane.height * size_of(plane.type);
  return {band.planes[0].at(0, 0), size};
}

bool samples_fit(const Shape& shape, const ImageView& band) {
  const Channel& first = shape.channels[0];
  const int bits = bits_in(shape.sample_type);
  const bool alike = std::ranges::all_of(shape.channels, [&](const Channel& channel) {
    return channel.precision == first.precision && channel.is_signed == first.is_signed;
  });
  if (alike && first.precision == bits) return true;
  return visit(integer_type(bits, false), [&]<class T>(T) {
    if constexpr (std::is_unsigned_v<T>) {
      const auto* const all = reinterpret_cast<const T*>(bytes_of(band).data());
      if (alike) return fit(all, bytes_of(band).size() / sizeof(T), 1, first);
      for (size_t c = 0; c < shape.channels.size(); ++c) {
        const Plane& plane = band.planes[c];
        if (!fit(static_cast<const T*>(plane.data), size_t{plane.width} * plane.height,
                 plane.sample_stride / sizeof(T), shape.channels[c])) {
          return false;
        }
      }
    }
    return true;
  });
}

void require_like_sizes(const Shape& shape, std::string_view format) {
  if (has_like_sizes(shape)) return;
  fail(ErrorKind::unsupported, format, " cannot hold channels of unlike sizes; write .pgx or .raw");
}

void require_unsigned_16_bits(const Shape& shape, std::string_view format) {
  constexpr std::string_view kAdvice = "; write .tif, .npy or .pgx, or use --color srgb";
  if (std::ranges::any_of(shape.channels, &Channel::is_signed)) {
    fail(ErrorKind::unsupported, format, " cannot hold signed samples", kAdvice);
  }
  if (bits_in(shape.sample_type) > 16) {
    fail(ErrorKind::unsupported, format, " cannot hold samples of over 16 bits", kAdvice);
  }
}

void require_gray_or_rgb(const Shape& shape, std::string_view format) {
  const ColorSpace space = colors_of(shape).space;
  if (space == ColorSpace::gray || space == ColorSpace::rgb) return;
  fail(ErrorKind::unsupported, format, " cannot hold the colour space ", name(space),
       "; write .tif, or use --color srgb");
}

}  // namespace wavelane::pictures
