// Frames to encode, in device memory: crops of one picture, each at another place.
#pragma once

#include <vector>

#include "cuda/memory.hpp"
#include "wavelane/encode_options.hpp"
#include "workloads.hpp"

namespace wavelane::bench {

class Frames {
 public:
  /// Of the size of the subject's crop, or nearly that of its picture.
  explicit Frames(const Subject& subject);

  const Shape& shape() const { return shape_; }
  size_t size() const { return corners_.size(); }
  ImageView on_device(size_t index, Layout layout) const;
  /// A part of the picture, so its rows have gaps between them.
  ImageView on_host(size_t index) const;

 private:
  Picture interleaved_;
  Shape shape_;
  std::vector<Point> corners_;
  DeviceMemory memory_;
  uint8_t* data_ = nullptr;
};

}  // namespace wavelane::bench
