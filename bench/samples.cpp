// Moves and compares samples, whatever their type and layout.
#include "samples.hpp"

#include <algorithm>
#include <cstdlib>
#include <vector>

namespace wavelane::bench {
namespace {

// Decoders round the 9/7 filter differently, some in fixed point, and the gap grows with depth.
int64_t rounding_tolerance(int precision) { return int64_t{1} << std::max(1, precision - 10); }

bool same_plane(const Plane& actual, const Plane& expected, int64_t tolerance) {
  if (actual.width != expected.width || actual.height != expected.height) return false;
  std::vector<int32_t> actual_row(actual.width);
  std::vector<int32_t> expected_row(actual.width);
  for (uint32_t y = 0; y < actual.height; ++y) {
    load_row(actual, y, actual_row.data());
    load_row(expected, y, expected_row.data());
    const auto close = [&](int64_t a, int64_t b) { return std::abs(a - b) <= tolerance; };
    if (!std::ranges::equal(actual_row, expected_row, close)) return false;
  }
  return true;
}

}  // namespace

uint64_t sample_count(const Shape& shape) {
  return packed_size(shape) / size_of(shape.sample_type);
}

double raw_bytes(const Shape& shape) {
  double bits = 0;
  for (const Channel& channel : shape.channels) {
    bits += static_cast<double>(channel.width) * channel.height * channel.precision;
  }
  return bits / 8;
}

Picture planar_picture(Shape shape, SampleType type) {
  shape.sample_type = type;
  return {std::move(shape), Layout::planar};
}

Plane borrowed_plane(void* data, SampleType type, uint32_t width, uint32_t height, size_t stride) {
  const auto size = static_cast<ptrdiff_t>(size_of(type));
  return {data, type, width, height, size, static_cast<ptrdiff_t>(stride) * size};
}

// Peers are timed with these two, so adjacent samples get a loop that can be vectorised.
void load_row(const Plane& plane, uint32_t y, int32_t* row) {
  visit(plane.type, [&]<class T>(T) {
    const auto* samples = reinterpret_cast<const T*>(plane.at(0, y));
    const size_t step = plane.sample_stride / sizeof(T);
    if (step == 1) {
      std::copy_n(samples, plane.width, row);
      return;
    }
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): these are numbers, not characters.
    for (size_t x = 0, width = plane.width; x < width; ++x) row[x] = samples[x * step];
  });
}

void store_row(const int32_t* row, const Plane& plane, uint32_t y) {
  visit(plane.type, [&]<class T>(T) {
    auto* samples = reinterpret_cast<T*>(plane.at(0, y));
    const size_t step = plane.sample_stride / sizeof(T);
    if (step == 1) {
      std::copy_n(row, plane.width, samples);
      return;
    }
    for (size_t x = 0, width = plane.width; x < width; ++x) samples[x * step] = T(row[x]);
  });
}

void copy_samples(const ImageView& from, const ImageView& to) {
  for (size_t c = 0; c < from.planes.size(); ++c) {
    std::vector<int32_t> row(from.planes[c].width);
    for (uint32_t y = 0; y < from.planes[c].height; ++y) {
      load_row(from.planes[c], y, row.data());
      store_row(row.data(), to.planes[c], y);
    }
  }
}

bool same_pixels(const ImageView& actual, const Picture& expected, bool exact) {
  const std::vector<Channel>& channels = expected.shape().channels;
  if (actual.planes.size() != channels.size()) return false;
  for (size_t c = 0; c < channels.size(); ++c) {
    const int64_t tolerance = exact ? 0 : rounding_tolerance(channels[c].precision);
    if (!same_plane(actual.planes[c], expected.view().planes[c], tolerance)) return false;
  }
  return true;
}

const Picture& Reference::picture() {
  if (!picture_) {
    picture_ = decode(image_, {.color = Color::raw, .threads = 1, .device = Device::cpu});
  }
  return *picture_;
}

bool Reference::matches(const ImageView& pixels) {
  return same_pixels(pixels, picture(), info().coding.reversible);
}

}  // namespace wavelane::bench
