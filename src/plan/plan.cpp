// Questions that back ends ask of a plan.
#include "plan/plan.hpp"

namespace wavelane {

bool Plan::is_direct() const {
  std::vector<bool> used(windows.size());
  for (const ChannelPlan& channel : channels) {
    if (!channel.palette.empty() || channel.repeat_x != 1 || channel.repeat_y != 1 ||
        used[channel.component]) {
      return false;
    }
    used[channel.component] = true;
  }
  return !ycc_to_rgb;
}

std::vector<Plane> Plan::component_planes(const ImageView& out) const {
  std::vector<Plane> planes(windows.size());
  for (const ChannelPlan& channel : channels) {
    if (channel.output) planes[channel.component] = out.planes[*channel.output];
  }
  return planes;
}

Shape Plan::component_shape(const ImageSize& size) const {
  Shape shape;
  for (size_t c = 0; c < windows.size(); ++c) {
    const Component& component = size.components[c];
    shape.channels.push_back({uint32_t(windows[c].width()), uint32_t(windows[c].height()),
                              component.precision, component.is_signed});
  }
  shape.sample_type = narrowest_type(shape.channels);
  return shape;
}

std::vector<RenderGroup> Plan::render_groups() const {
  std::vector<RenderGroup> groups;
  for (std::span<const ChannelPlan> rest = channels; !rest.empty();) {
    const bool ycc = ycc_to_rgb && groups.empty();
    size_t count = std::min(rest.size(), kMostInGroup);
    if (ycc && rest[count - 1].precision > kFloatPrecision) count = 3;
    groups.push_back({rest.first(count), ycc});
    rest = rest.subspan(count);
  }
  return groups;
}

uint64_t Plan::sample_count() const {
  uint64_t count = 0;
  for (const Rect& window : windows) count = saturating_add(count, window.area());
  return count;
}

Rect Plan::tiles(const ImageSize& size) const {
  Rect points;
  for (size_t c = 0; c < windows.size(); ++c) {
    const Rect& window = windows[c];
    if (window.empty()) continue;
    const int64_t step_x = int64_t{size.components[c].step_x} << reduce;
    const int64_t step_y = int64_t{size.components[c].step_y} << reduce;
    points = points | Rect{window.x0 * step_x, window.y0 * step_y, (window.x1 - 1) * step_x + 1,
                           (window.y1 - 1) * step_y + 1};
  }
  return points.empty() ? Rect{} : size.tiles_under(points);
}

Rect repeated_samples(const Rect& pixels, int64_t repeat_x, int64_t repeat_y,
                      const Rect& available) {
  if (pixels.empty()) return {};
  const auto column = [&](int64_t x) { return std::max(x / repeat_x, available.x0); };
  const auto row = [&](int64_t y) { return std::max(y / repeat_y, available.y0); };
  return {column(pixels.x0), row(pixels.y0), column(pixels.x1 - 1) + 1, row(pixels.y1 - 1) + 1};
}

}  // namespace wavelane
