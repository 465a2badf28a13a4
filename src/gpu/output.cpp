// The device's picture has the caller's layout wherever one copy can then bring it back.
#include "gpu/output.hpp"

#include <bit>
#include <cstring>

#include "base/thread_pool.hpp"

namespace wavelane::gpu {
namespace {

Storage storage_of(SampleType type) {
  return type == SampleType::f32 ? kFloat : Storage(std::countr_zero(size_of(type)));
}

Destination packed(uint64_t offset, Storage storage, int64_t pixel_size, int64_t width) {
  return {offset, pixel_size * width, pixel_size, 1, 0, kOutput, storage, true};
}

bool is_empty(const Plane& plane) { return plane.width == 0 || plane.height == 0; }

// Where the plane's first and last bytes both are, as far as that matters.
Space space_of(const Plane& plane, size_t pixel_size, const Device& device) {
  const ptrdiff_t x = ptrdiff_t{plane.width} - 1;
  const ptrdiff_t y = ptrdiff_t{plane.height} - 1;
  const bool rightward = plane.sample_stride > 0;
  const bool downward = plane.row_stride > 0;
  const Space first = device.space_of(plane.at(rightward ? 0 : x, downward ? 0 : y));
  const Space last =
      device.space_of(plane.at(rightward ? x : 0, downward ? y : 0) + pixel_size - 1);
  return first == last || first == Space::other_device ? first : Space::pageable;
}

}  // namespace

bool Output::Raster::has_whole_rows() const {
  return plane.sample_stride == ptrdiff_t(pixel_size) && plane.row_stride >= ptrdiff_t(row_size());
}

std::vector<Output::Raster> Output::rasters_of(const std::vector<Plane>& planes) {
  const auto by_address = [](const Plane& a, const Plane& b) { return a.data < b.data; };
  const Plane& first = *std::min_element(planes.begin(), planes.end(), by_address);
  const size_t pixel_size = planes.size() * size_of(first.type);
  const auto interleaves = [&](const Plane& plane) {
    return plane.type == first.type && plane.width == first.width && plane.height == first.height &&
           plane.row_stride == first.row_stride && Raster{plane, pixel_size}.has_whole_rows() &&
           size_t(plane.at(0, 0) - first.at(0, 0)) < pixel_size;
  };
  if (std::all_of(planes.begin(), planes.end(), interleaves)) return {{first, pixel_size}};
  std::vector<Raster> rasters;
  rasters.reserve(planes.size());
  for (const Plane& plane : planes) rasters.push_back({plane, size_of(plane.type)});
  return rasters;
}

Output::Output(const DecodeJob& job, const DecodeBatch& batch, const Device& device, Extent& extent)
    : job_(job), components_(job.plan.windows.size()) {
  planes_.reserve(job.out.planes.size());
  batch.on_device ? use_device_planes(batch, device) : use_host_planes(device, extent);

  const bool direct = job.plan.is_direct();
  for (const ChannelPlan& channel : job.plan.channels) {
    Destination& place = components_[channel.component];
    if (direct) {
      place = planes_[*channel.output];
    } else if (!place.exists) {
      const Rect& window = job.plan.windows[channel.component];
      const Storage storage =
          job.size.components[channel.component].precision > 31 ? kInt64 : kInt32;
      place = packed(extent.add(saturating_mul(window.area(), sample_size(storage))), storage,
                     sample_size(storage), window.width());
    }
  }
}

void Output::use_device_planes(const DecodeBatch& batch, const Device& device) {
  for (const Raster& raster : rasters_of(job_.out.planes)) {
    if (is_empty(raster.plane)) continue;
    const Space space = space_of(raster.plane, raster.pixel_size, device);
    if (space == Space::other_device) fail(ErrorKind::invalid, "the output is on another GPU");
    if (space != Space::device && space != Space::shared)
      fail(ErrorKind::invalid, "the output is not all in device memory");
  }
  for (const Plane& plane : job_.out.planes) {
    const Scaling scaling = scaling_of(batch.scalings, planes_.size());
    planes_.push_back({reinterpret_cast<uintptr_t>(plane.data), plane.row_stride,
                       plane.sample_stride, scaling.scale, scaling.offset, kAbsolute,
                       storage_of(plane.type), true});
  }
}

void Output::use_host_planes(const Device& device, Extent& extent) {
  // A copy to pageable memory stops the host, but pinning room for a huge picture costs more.
  constexpr uint64_t kMostStaged = uint64_t{128} << 20;
  rasters_ = rasters_of(job_.out.planes);
  for (Raster& raster : rasters_) {
    if (is_empty(raster.plane)) continue;
    const Space space = space_of(raster.plane, raster.pixel_size, device);
    if (space == Space::device || space == Space::other_device)
      fail(ErrorKind::invalid, "the output is in device memory, and host memory was declared");
    const uint64_t size = saturating_mul(raster.row_size(), raster.plane.height);
    raster.offset = extent.add(size);
    raster.direct = raster.has_whole_rows() && raster.plane.row_stride <= INT32_MAX &&
                    (space == Space::pinned || size > kMostStaged);
  }
  for (const Plane& plane : job_.out.planes) {
    const Raster& raster = rasters_[rasters_.size() == 1 ? 0 : planes_.size()];
    planes_.push_back(packed(raster.offset + (plane.at(0, 0) - raster.plane.at(0, 0)),
                             storage_of(plane.type), int64_t(raster.pixel_size), plane.width));
  }
}

void Output::aim(ChannelItem& item, const Destination& place, const SampleRange& range, int64_t x,
                 int64_t y) {
  item.out = place;
  item.out.offset += y * place.row_stride + x * place.sample_stride;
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
      const Destination& source = components_[channel.component];
      const Rect& window = plan.windows[channel.component];
      ChannelItem& own = item.channels[item.count];
      own.source = {source.offset, uint64_t(window.width()), to_box(window), 1, kOutput,
                    source.storage};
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

void Output::record_download(Recording& recording) {
  for (Raster& raster : rasters_) {
    const Plane& plane = raster.plane;
    if (is_empty(plane)) continue;
    if (raster.direct) {
      recording.downloads.push_back({kOutput,
                                     raster.offset,
                                     {plane.data, nullptr, raster.row_size(), plane.height,
                                      size_t(plane.row_stride), raster.row_size()}});
    } else {
      raster.fetched = recording.fetch(kOutput, raster.offset, raster.row_size() * plane.height);
    }
  }
}

void Output::unpack(const uint8_t* fetched, int threads) const {
  constexpr size_t kBytesPerTask = 1 << 20;
  for (const Raster& raster : rasters_) {
    const Plane& plane = raster.plane;
    if (raster.direct || is_empty(plane)) continue;
    const auto rows = int64_t(1 + kBytesPerTask / raster.row_size());
    const size_t step =
        raster.plane.sample_stride == ptrdiff_t(raster.pixel_size) ? plane.width : 1;
    parallel_for(threads, ceil_div(plane.height, rows), [&](size_t task) {
      const int64_t top = int64_t(task) * rows;
      const uint8_t* from = fetched + raster.fetched + top * raster.row_size();
      for (int64_t y = top; y < std::min<int64_t>(top + rows, plane.height); ++y) {
        for (size_t x = 0; x < plane.width; x += step, from += step * raster.pixel_size)
          std::memcpy(plane.at(ptrdiff_t(x), y), from, step * raster.pixel_size);
      }
    });
  }
}

}  // namespace wavelane::gpu
