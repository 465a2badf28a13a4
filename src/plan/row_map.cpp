// A direct plan's components keep step as channels do. Those of any other repeat their rows.
#include "plan/row_map.hpp"

#include "base/row_ring.hpp"

namespace wavelane {

RowMap::RowMap(const Plan& plan, uint32_t total) : plan_(plan), total_(total) {
  if (!plan.is_direct()) repeats_.resize(plan.windows.size());
  for (const ChannelPlan& channel : plan.channels) {
    const Rect& window = plan.windows[channel.component];
    if (!repeats_.empty()) repeats_[channel.component] = channel.repeat_y;
    if (window.empty()) continue;
    stretch_ = std::max<uint64_t>(
        stretch_, repeats_.empty() ? ceil_div(total, window.height()) : channel.repeat_y);
  }
}

uint32_t RowMap::first_to_need(uint32_t component, int64_t y) const {
  const Rect& window = plan_.windows[component];
  if (y <= window.y0) return 0;
  if (y >= window.y1) return total_;
  return repeats_.empty() ? picture_row(y - window.y0, uint32_t(window.height()), total_)
                          : uint32_t(y * repeats_[component] - plan_.picture.y0);
}

Rows RowMap::rows_of(const ComponentGroup& group, const Rect& rect) const {
  Rows rows{total_, 0};
  for (const uint32_t component : group.components()) {
    if (plan_.windows[component].empty()) continue;  // It only feeds the colour transform.
    rows.first = std::min(rows.first, first_to_need(component, rect.y0));
    rows.end = std::max(rows.end, first_to_need(component, rect.y1 - 1) + 1);
  }
  return rows;
}

// Components with no columns in this tile count too, since the next tile may have some.
uint32_t RowMap::first_row(const TilePlan& tile) const {
  uint32_t first = total_;
  for (uint32_t c = 0; c < plan_.windows.size(); ++c) {
    if (plan_.windows[c].empty()) continue;
    const Rect rect = tile.layout.components[c].rect.reduced(plan_.reduce);
    first = std::min(first, first_to_need(c, rect.y0));
  }
  return first;
}

Plan RowMap::band(Rows rows) const {
  const auto crop = [&](Rect rect) {
    const Rows own = rows_of_channel(rows, uint32_t(rect.height()), total_);
    return Rect{rect.x0, rect.y0 + own.first, rect.x1, rect.y0 + own.end};
  };
  Plan band = plan_;
  band.picture = crop(plan_.picture);
  for (const ChannelPlan& channel : plan_.channels) {
    const Rect& window = plan_.windows[channel.component];
    band.windows[channel.component] =
        repeats_.empty()
            ? crop(window)
            : repeated_samples(band.picture, channel.repeat_x, channel.repeat_y, window);
  }
  return band;
}

}  // namespace wavelane
