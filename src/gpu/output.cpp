// The device's picture has the caller's layout wherever one copy can then bring it back.
#include "gpu/output.hpp"

#include <bit>
#include <cstring>

namespace wavelane::gpu {
namespace {

Storage storage_of(SampleType type) {
  return type == SampleType::f32 ? kFloat : Storage(std::countr_zero(size_of(type)));
}

uint32_t sample_size(Storage storage) { return storage == kFloat ? 4 : 1U << storage; }

bool has_whole_rows(const Plane& plane, size_t pixel_size) {
  return plane.sample_stride == ptrdiff_t(pixel_size) &&
         plane.row_stride >= plane.sample_stride * plane.width;
}

// Null unless the planes fill whole pixels between them.
std::byte* first_pixel(const std::vector<Plane>& planes) {
  const auto by_address = [](const Plane& a, const Plane& b) { return a.data < b.data; };
  const Plane& first = *std::min_element(planes.begin(), planes.end(), by_address);
  const size_t pixel_size = planes.size() * size_of(first.type);
  const auto fits = [&](const Plane& plane) {
    return plane.type == first.type && plane.width == first.width && plane.height == first.height &&
           plane.row_stride == first.row_stride && has_whole_rows(plane, pixel_size) &&
           size_t(plane.at(0, 0) - first.at(0, 0)) < pixel_size;
  };
  return std::all_of(planes.begin(), planes.end(), fits) ? first.at(0, 0) : nullptr;
}

}  // namespace

Box to_box(const Rect& rect) {
  return {uint32_t(rect.x0), uint32_t(rect.y0), uint32_t(rect.x1), uint32_t(rect.y1)};
}

Output::Output(const DecodeJob& job)
    : job_(job), pixels_(first_pixel(job.out.planes)), components_(job.plan.windows.size()) {
  for (const Plane& plane : job.out.planes) {
    if (pixels_ == nullptr) {
      planes_.push_back(add_plane(storage_of(plane.type), plane.width, plane.height));
      continue;
    }
    const auto pixel_size = uint32_t(plane.sample_stride);
    planes_.push_back({uint64_t(plane.at(0, 0) - pixels_), uint64_t{pixel_size} * plane.width,
                       pixel_size, storage_of(plane.type), true});
  }
  if (pixels_ != nullptr)
    extent_.add(saturating_mul(planes_[0].row_stride, job.out.planes[0].height));

  const bool direct = job.plan.is_direct();
  for (const ChannelPlan& channel : job.plan.channels) {
    Place& place = components_[channel.component];
    if (direct) {
      place = planes_[*channel.output];
    } else if (!place.exists) {
      const Rect& window = job.plan.windows[channel.component];
      const bool deep = job.size.components[channel.component].precision > 31;
      place = add_plane(deep ? kInt64 : kInt32, window.width(), window.height());
    }
  }
}

Output::Place Output::add_plane(Storage storage, uint64_t width, uint64_t height) {
  const uint64_t row_stride = width * sample_size(storage);
  return {extent_.add(saturating_mul(row_stride, height)), row_stride, sample_size(storage),
          storage, true};
}

void Output::aim(ChannelItem& item, const Place& place, const SampleRange& range, int64_t x,
                 int64_t y) {
  item.has_output = place.exists;
  item.storage = place.storage;
  item.output = place.offset + y * place.row_stride + x * place.sample_stride;
  item.row_stride = place.row_stride;
  item.sample_stride = place.sample_stride;
  item.lowest = range.lowest;
  item.highest = range.highest;
  item.offset = range.offset;
}

void Output::aim(ChannelItem& item, uint32_t component, const Rect& window) const {
  const Component& format = job_.size.components[component];
  const Rect& whole = job_.plan.windows[component];
  aim(item, components_[component], {format.precision, format.is_signed}, window.x0 - whole.x0,
      window.y0 - whole.y0);
}

std::vector<PixelItem> Output::render_items(std::vector<int64_t>& palettes) const {
  const Plan& plan = job_.plan;
  std::vector<PixelItem> items;
  if (plan.is_direct()) return items;
  for (const RenderGroup& group : plan.render_groups()) {
    PixelItem& item = items.emplace_back(PixelItem{.box = to_box(plan.picture),
                                                   .in_floats = group.ycc_to_rgb,
                                                   .color_transform = group.ycc_to_rgb});
    for (const ChannelPlan& channel : group.channels) {
      const Place& source = components_[channel.component];
      const Rect& window = plan.windows[channel.component];
      ChannelItem& own = item.channels[item.count];
      own.source = {source.offset, to_box(window), uint32_t(window.width()), 1,
                    kOutput,       source.storage};
      own.repeat_x = uint32_t(channel.repeat_x);
      own.repeat_y = uint32_t(channel.repeat_y);
      own.palette = palettes.size() * sizeof(int64_t);
      own.palette_size = uint32_t(channel.palette.size());
      palettes.insert(palettes.end(), channel.palette.begin(), channel.palette.end());
      own.center = SampleRange(channel.precision, channel.is_signed).offset;
      if (channel.output)
        aim(own, planes_[*channel.output], {channel.precision, group.output_is_signed(item.count)},
            0, 0);
      ++item.count;
    }
  }
  return items;
}

void Output::download(Device& device, const uint8_t* buffer) const {
  const std::vector<Plane>& planes = job_.out.planes;
  for (size_t i = 0; i < (pixels_ != nullptr ? 1 : planes.size()); ++i) {
    const Plane& plane = planes[i];
    const Place& place = planes_[i];
    if (plane.width == 0 || plane.height == 0) continue;
    if (has_whole_rows(plane, place.sample_stride)) {
      device.copy({pixels_ != nullptr ? pixels_ : plane.data,
                   buffer + (pixels_ != nullptr ? 0 : place.offset), place.row_stride, plane.height,
                   size_t(plane.row_stride), place.row_stride});
      continue;
    }
    const Buffer packed = job_.pool.take(place.row_stride * plane.height, job_.budget);
    device.copy({packed.data(), buffer + place.offset, place.row_stride * plane.height});
    device.wait();
    const uint8_t* from = packed.data();
    for (uint32_t y = 0; y < plane.height; ++y) {
      for (uint32_t x = 0; x < plane.width; ++x, from += place.sample_stride) {
        std::memcpy(plane.at(x, y), from, place.sample_stride);
      }
    }
  }
  device.wait();
}

}  // namespace wavelane::gpu
