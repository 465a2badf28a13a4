// Packed buffers for the channels of a shape.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "wavelane/options.hpp"
#include "wavelane/view.hpp"

namespace wavelane {

/// The narrowest integer type that holds the values of all `channels`.
WAVELANE_API SampleType narrowest_type(std::span<const Channel> channels);

/// Bytes that the channels of `shape` take with no gaps. Throws if that passes 2^63.
WAVELANE_API uint64_t packed_size(const Shape& shape);
/// Lays the channels of `shape` over `data` with no gaps; planar if their sizes differ.
WAVELANE_API ImageView packed_view(const Shape& shape, Layout layout, void* data);

/// Samples in memory of their own, packed with no gaps.
class WAVELANE_API Picture {
 public:
  /// Allocates room for `shape`, within `limits`. The samples are not initialised.
  Picture(Shape shape, Layout layout, const Limits& limits = {});

  const Shape& shape() const { return shape_; }
  const ImageView& view() const { return view_; }
  std::span<std::byte> bytes() const { return {data_.get(), size_}; }

  Report report;  ///< Of the decode that made it.

 private:
  Shape shape_;
  size_t size_ = 0;
  std::unique_ptr<std::byte[]> data_;
  ImageView view_;
};

}  // namespace wavelane
