// Finds the samples that are at fault, and the coefficients of a region of interest.
#include "plan/encode_input.hpp"

namespace wavelane {
namespace {

template <class In>
void check_range(const Plane& plane, Rows rows, const Component& format, size_t channel) {
  const SampleRange range(format.precision, format.is_signed);
  for (uint32_t y = rows.first; y < rows.end; ++y) {
    for (uint32_t x = 0; x < plane.width; ++x) {
      const In value = *reinterpret_cast<const In*>(plane.at(x, y % plane.height));
      if (holds(range, value)) continue;
      fail(ErrorKind::invalid, "channel ", channel, " has the value ", value, " at (", x, ", ", y,
           "), but its ", format.precision, "-bit samples range from ", range.lowest + range.offset,
           " to ", range.highest + range.offset);
    }
  }
}

}  // namespace

uint64_t sample_count(const ImageView& view) {
  uint64_t count = 0;
  for (const Plane& plane : view.planes) {
    count = saturating_add(count, uint64_t{plane.width} * plane.height);
  }
  return count;
}

void report_bad_sample(const ImageSize& size, const ImageView& in, Rows held, uint32_t total) {
  for (size_t c = 0; c < in.planes.size(); ++c) {
    const auto height = uint32_t(size.components[c].samples(size.area).height());
    visit(in.planes[c].type, [&]<class In>(In) {
      if constexpr (std::is_integral_v<In>) {
        check_range<In>(in.planes[c], rows_of_channel(held, height, total), size.components[c], c);
      }
    });
  }
  fail(ErrorKind::invalid, "the picture changed while it was being encoded");
}

Rect roi_of(const Rect& region, const TileLayout& layout, const Resolution& resolution,
            Orientation orientation) {
  const TileComponent& component = layout.components[resolution.component];
  // A subsampled component's sample also colours the pixels to its right and below.
  Rect window = component.format.samples(region);
  window.x0 = region.x0 / component.format.step_x;
  window.y0 = region.y0 / component.format.step_y;
  window = window & component.rect;
  for (int index = component.coding->levels; index > 0; --index) {
    const Rect support =
        synthesis_support(window, layout.resolutions[component.first_resolution + index].rect,
                          component.coding->reversible);
    if (index == resolution.index) return band_part(support, orientation);
    window = band_part(support, kLL);
  }
  return window;
}

}  // namespace wavelane
