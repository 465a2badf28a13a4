// The geometry of bands and rings.
#include "base/row_ring.hpp"

namespace wavelane {
namespace {

Plane rows_of(Plane plane, Rows rows) {
  if (plane.width > 0 && rows.count() > 0) plane.data = plane.at(0, rows.first % plane.height);
  plane.height = rows.count();
  return plane;
}

void check_rows(Rows rows, uint32_t total) {
  if (rows.first <= rows.end && rows.end <= total) return;
  fail(ErrorKind::invalid, "rows ", rows.first, " to ", rows.end, " are not within the ", total,
       " of the picture");
}

}  // namespace

uint32_t row_count(const Shape& shape) {
  uint32_t rows = 0;
  for (const Channel& channel : shape.channels) rows = std::max(rows, channel.height);
  return rows;
}

Shape band_of(Shape shape, Rows rows) {
  const uint32_t total = row_count(shape);
  check_rows(rows, total);
  for (Channel& channel : shape.channels)
    channel.height = rows_of_channel(rows, channel.height, total).count();
  return shape;
}

ImageView band_of(const ImageView& picture, Rows rows) {
  uint32_t total = 0;
  for (const Plane& plane : picture.planes) total = std::max(total, plane.height);
  check_rows(rows, total);
  ImageView band;
  for (const Plane& plane : picture.planes)
    band.planes.push_back(rows_of(plane, rows_of_channel(rows, plane.height, total)));
  return band;
}

RowRing::RowRing(const Shape& shape, Layout layout, BufferPool& pool, Budget& budget,
                 uint32_t total)
    : shape_{shape.channels, shape.sample_type},
      layout_(layout),
      pool_(pool),
      budget_(budget),
      total_(std::max(total, row_count(shape))) {
  // Rings may be of one size where the channels are not.
  for (const Channel& channel : shape.channels) {
    if (channel.height != shape.channels[0].height) layout_ = Layout::planar;
  }
  reserve(1);
}

void RowRing::reserve(uint64_t rows) {
  capacity_ = uint32_t(std::min<uint64_t>(rows, total_));
  Shape room = shape_;
  for (Channel& channel : room.channels) {
    // A band can begin and end part of the way through the rows of a shorter channel.
    const uint64_t spare = channel.height < total_ ? 1 : 0;
    channel.height = uint32_t(std::min<uint64_t>(
        channel.height, rows_of_channel({0, capacity_}, channel.height, total_).end + spare));
  }
  samples_ = {};
  samples_ = pool_.take(packed_size(room), budget_);
  view_ = packed_view(room, layout_, samples_.data());
  for (Plane& plane : view_.planes) {
    if (plane.width == 0 || plane.height == 0) plane.data = nullptr;
  }
}

uint32_t RowRing::rows_in(uint64_t bytes) const {
  const uint64_t row_bytes = packed_size(shape_) / std::max(total_, 1U) + 1;
  return uint32_t(std::clamp<uint64_t>(bytes / row_bytes, 1, UINT32_MAX));
}

Rows RowRing::unbroken(Rows rows) const {
  for (size_t c = 0; c < view_.planes.size(); ++c) {
    const uint32_t height = shape_.channels[c].height;
    const uint64_t ring = view_.planes[c].height;
    if (ring == height) continue;
    const uint64_t wrap = (rows_of_channel(rows, height, total_).first / ring + 1) * ring;
    rows.end = std::min(rows.end, picture_row(wrap, height, total_));
  }
  return rows;
}

ImageView RowRing::band(Rows rows) const {
  ImageView band = view_;
  for (size_t c = 0; c < band.planes.size(); ++c) {
    band.planes[c] =
        rows_of(band.planes[c], rows_of_channel(rows, shape_.channels[c].height, total_));
  }
  return band;
}

}  // namespace wavelane
