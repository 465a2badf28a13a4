// A source that records its reads, and windows with the crops that they must equal.
#pragma once

#include <mutex>
#include <numeric>

#include "streams/support.hpp"

namespace wavelane::test {

class RecordingSource final : public Source {
 public:
  explicit RecordingSource(Bytes bytes, bool local = false)
      : bytes_(std::move(bytes)), local_(local) {}

  uint64_t size() const override { return bytes_.size(); }
  bool is_local() const override { return local_; }
  void read(uint64_t offset, std::span<uint8_t> out) const override {
    ASSERT_TRUE(offset <= size() && out.size() <= size() - offset) << "a read passes the end";
    reader_of(bytes_)(offset, out);
    const std::lock_guard lock(mutex_);
    reads_.push_back({offset, offset + out.size()});
  }

  /// Those since the last call.
  std::vector<ByteRange> take_reads() const {
    const std::lock_guard lock(mutex_);
    return std::exchange(reads_, {});
  }

 private:
  Bytes bytes_;
  bool local_;
  mutable std::mutex mutex_;
  mutable std::vector<ByteRange> reads_;
};

inline uint64_t total_size(const std::vector<ByteRange>& ranges) {
  uint64_t total = 0;
  for (const ByteRange& range : ranges) total += range.size();
  return total;
}

/// The step of the pixels that regions count, on the reference grid.
inline std::pair<int, int> pixel_steps(const Settings& settings) {
  std::pair<int, int> steps;
  for (const Component& component : settings.components) {
    steps = {std::gcd(steps.first, component.step_x), std::gcd(steps.second, component.step_y)};
  }
  return steps;
}

/// A raw request for a random region, most often a small one, at a reduction that every tile has.
inline DecodeOptions random_window(const Settings& settings, Random& random) {
  int levels = INT_MAX;
  for (int tile = 0; tile < int(settings.tile_areas().size()); ++tile) {
    for (int c = 0; c < int(settings.components.size()); ++c) {
      levels = std::min(levels, settings.coding_of(tile).style_of(c).levels);
    }
  }
  const auto [step_x, step_y] = pixel_steps(settings);
  const Area pixels = settings.area.sampled(step_x, step_y);
  const auto side = [&](int64_t all) {
    return random.between(1, random.one_in(4) ? all : all / 5 + 1);
  };
  const int64_t width = side(pixels.width());
  const int64_t height = side(pixels.height());
  return {.reduce = int(random.one_in(2) ? 0 : random.between(0, levels)),
          .layers = int(random.one_in(3) ? random.between(1, 3) : 0),
          .region = Region{uint32_t(random.between(0, pixels.width() - width)),
                           uint32_t(random.between(0, pixels.height() - height)), uint32_t(width),
                           uint32_t(height)},
          .color = Color::raw,
          .threads = 1};
}

/// Cuts windows out of strict decodes of the whole image, which use no hint and no cache.
class Crops {
 public:
  explicit Crops(const Case& image) : settings_(image.settings), bytes_(image.bytes()) {}

  Pixels of(const DecodeOptions& window) {
    const auto on_grid = [&](const Area& area, size_t c) {
      return settings_.component_area(area, int(c)).sampled(1 << window.reduce, 1 << window.reduce);
    };
    Pixels& whole = wholes_[{window.reduce, window.layers}];
    if (whole.empty()) {
      whole = samples_of(decode_bytes(
          bytes_,
          {.reduce = window.reduce, .layers = window.layers, .color = Color::raw, .strict = true}));
      for (size_t c = 0; c < whole.size(); ++c) whole[c].area = on_grid(settings_.area, c);
    }
    const auto [step_x, step_y] = pixel_steps(settings_);
    const Area pixels = settings_.area.sampled(step_x, step_y);
    const auto [x, y, width, height] = window.region.value();
    const Area area{(pixels.x0 + x) * step_x, (pixels.y0 + y) * step_y,
                    (pixels.x0 + x + width) * step_x, (pixels.y0 + y + height) * step_y};
    Pixels crops;
    for (size_t c = 0; c < whole.size(); ++c) crops.push_back(crop(whole[c], on_grid(area, c)));
    return crops;
  }

 private:
  Settings settings_;
  Bytes bytes_;
  std::map<std::pair<int, int>, Pixels> wholes_;
};

}  // namespace wavelane::test
