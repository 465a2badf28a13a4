// What the channels of a picture mean to a file format, and the demands that formats share.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "wavelane/wavelane.hpp"

namespace wavelane::pictures {

/// The largest unsigned value of `bits` bits, from 0 to 64.
constexpr uint64_t all_ones(int bits) { return bits == 0 ? 0 : ~uint64_t{0} >> (64 - bits); }
constexpr int bits_in(SampleType type) { return 8 * int(size_of(type)); }

constexpr uint64_t highest_value(const Channel& channel) {
  return all_ones(channel.precision - (channel.is_signed ? 1 : 0));
}
constexpr int64_t lowest_value(const Channel& channel) {
  return channel.is_signed ? ~int64_t(highest_value(channel)) : 0;
}

constexpr bool is_alpha(Role role) {
  return role == Role::alpha || role == Role::premultiplied_alpha;
}

/// The leading channels, which make up a colour. The rest are alpha or extra channels.
struct Colors {
  ColorSpace space = ColorSpace::gray;  ///< Never unknown.
  size_t count = 1;
};

/// Where the space is unknown, three or four channels are taken as RGB, and others as grey.
Colors colors_of(const Shape& shape);

int greatest_precision(std::span<const Channel> channels);
bool has_like_sizes(const Shape& shape);

/// Bits for a sample in PNG and TIFF: whole bytes, except that a lone unsigned channel of 1, 2 or
/// 4 bits keeps its depth, so that viewers show it as it is meant.
int container_bits(const Shape& shape);

/// For readers: `count` channels like `channel`. Those that are not colours of `space` are extra.
Shape uniform_shape(Channel channel, size_t count, ColorSpace space);
/// For readers: throws if `shape` has more samples than `limits` allow.
void require_samples(const Shape& shape, const Limits& limits);
/// For readers: room for `shape`, within `limits`.
Picture allocate(const Shape& shape, const Limits& limits, Layout layout = Layout::interleaved);
/// Of a band that is packed as a `Picture` is.
std::span<std::byte> bytes_of(const ImageView& band);
/// For readers: whether every sample of a packed band lies within the precision of its channel.
bool samples_fit(const Shape& shape, const ImageView& band);

// Each throws unless `shape` meets a demand of `format`, and names what would work.
void require_like_sizes(const Shape& shape, std::string_view format);
void require_unsigned_16_bits(const Shape& shape, std::string_view format);
void require_gray_or_rgb(const Shape& shape, std::string_view format);

}  // namespace wavelane::pictures
