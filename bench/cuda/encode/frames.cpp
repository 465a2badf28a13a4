// Cuts frames out on the device, in both layouts.
#include "cuda/encode/frames.hpp"

#include "orders.hpp"

namespace wavelane::bench {
namespace {

constexpr uint64_t kBatchSamples = uint64_t{1} << 30;
constexpr uint64_t kMostFrames = 4096;
constexpr uint32_t kMargin = 32;

size_t room_for(const Shape& shape) { return (packed_size(shape) + 255) / 256 * 256; }

}  // namespace

Frames::Frames(const Subject& subject)
    : interleaved_(prepare(load_picture({subject.name, subject.file}), Diet::interleaved)),
      shape_(interleaved_.shape()) {
  const Size whole{shape_.channels[0].width, shape_.channels[0].height};
  const Size size = subject.crop ? Size{subject.crop->width, subject.crop->height}
                                 : Size{whole.width - kMargin, whole.height - kMargin};
  for (Channel& channel : shape_.channels)
    std::tie(channel.width, channel.height) = std::pair(size.width, size.height);
  const Region first = subject.crop.value_or(Region{});
  for (uint32_t i = 0; i < std::min(kBatchSamples / sample_count(shape_), kMostFrames); ++i) {
    const uint32_t across = whole.width - size.width + 1;
    const uint32_t down = whole.height - size.height + 1;
    corners_.push_back({(first.x + i * 37) % across, (first.y + i * 53 + i / across) % down});
  }

  data_ = memory_.reserve(2 * corners_.size() * room_for(shape_));
  DeviceMemory whole_picture;
  uint8_t* source = whole_picture.reserve(packed_size(interleaved_.shape()));
  const Picture planar = prepare(interleaved_, Diet::planar);
  for (const Layout layout : {Layout::interleaved, Layout::planar}) {
    const Picture& picture = layout == Layout::planar ? planar : interleaved_;
    check(cudaMemcpy(source, picture.view().planes[0].data, packed_size(picture.shape()),
                     cudaMemcpyDefault));
    const ImageView from = packed_view(picture.shape(), layout, source);
    for (size_t i = 0; i < corners_.size(); ++i) {
      const ImageView to = on_device(i, layout);
      for (size_t c = 0; c < (layout == Layout::planar ? to.planes.size() : 1); ++c) {
        check(cudaMemcpy2DAsync(to.planes[c].data, to.planes[c].row_stride,
                                from.planes[c].at(corners_[i].x, corners_[i].y),
                                from.planes[c].row_stride, to.planes[c].row_stride, size.height,
                                cudaMemcpyDefault));
      }
    }
    check(cudaDeviceSynchronize());
  }
}

ImageView Frames::on_device(size_t index, Layout layout) const {
  const size_t place = 2 * index + (layout == Layout::planar ? 1 : 0);
  return packed_view(shape_, layout, data_ + place * room_for(shape_));
}

ImageView Frames::on_host(size_t index) const {
  ImageView view = interleaved_.view();
  for (Plane& plane : view.planes) {
    plane.data = plane.at(corners_[index].x, corners_[index].y);
    plane.width = shape_.channels[0].width;
    plane.height = shape_.channels[0].height;
  }
  return view;
}

}  // namespace wavelane::bench
