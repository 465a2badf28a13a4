// Lays the picture out on the device, and brings it back to the caller's planes.
#pragma once

#include <vector>

#include "gpu/recording.hpp"
#include "plan/backend.hpp"

namespace wavelane::gpu {

Box to_box(const Rect& rect);

class Output {
 public:
  explicit Output(const DecodeJob& job);

  /// Of the buffer `kOutput`.
  uint64_t size() const { return extent_.size(); }

  /// Sets where a component's samples go, from the corner of `window` on.
  void aim(ChannelItem& item, uint32_t component, const Rect& window) const;

  /// The items that make the picture from component planes; none if the plan is direct.
  /// `palettes` gets the values that their `palette` offsets count from the start of.
  std::vector<PixelItem> render_items(std::vector<int64_t>& palettes) const;

  /// Copies the picture from `buffer`, and waits for it.
  void download(Device& device, const uint8_t* buffer) const;

 private:
  struct Place {
    uint64_t offset = 0;
    uint64_t row_stride = 0;
    uint32_t sample_stride = 0;
    Storage storage = kInt8;
    bool exists = false;
  };

  Place add_plane(Storage storage, uint64_t width, uint64_t height);
  static void aim(ChannelItem& item, const Place& place, const SampleRange& range, int64_t x,
                  int64_t y);

  const DecodeJob& job_;
  Extent extent_;
  std::byte* pixels_ =
      nullptr;                 ///< The caller's first pixel, if its planes interleave with no gaps.
  std::vector<Place> planes_;  ///< For each of the caller's.
  std::vector<Place> components_;  ///< One of those if the plan is direct, else a plane of its own.
};

}  // namespace wavelane::gpu
