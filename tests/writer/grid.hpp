// Rectangles of values at absolute coordinates.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace wavelane::writer {

/// Rounds up; `divisor` is positive.
constexpr int64_t divide_up(int64_t value, int64_t divisor) {
  return value / divisor + (value % divisor > 0 ? 1 : 0);
}

/// The points from (x0, y0) up to, but not including, (x1, y1).
struct Area {
  int64_t x0 = 0;
  int64_t y0 = 0;
  int64_t x1 = 0;
  int64_t y1 = 0;

  int64_t width() const { return std::max<int64_t>(x1 - x0, 0); }
  int64_t height() const { return std::max<int64_t>(y1 - y0, 0); }
  bool empty() const { return width() == 0 || height() == 0; }

  Area within(const Area& other) const {
    return {std::max(x0, other.x0), std::max(y0, other.y0), std::min(x1, other.x1),
            std::min(y1, other.y1)};
  }
  Area moved(int64_t dx, int64_t dy) const { return {x0 + dx, y0 + dy, x1 + dx, y1 + dy}; }
  /// The multiples of the steps that lie in this area, counted in steps.
  Area sampled(int64_t step_x, int64_t step_y) const {
    return {divide_up(x0, step_x), divide_up(y0, step_y), divide_up(x1, step_x),
            divide_up(y1, step_y)};
  }
  Area reduced(int levels) const { return sampled(int64_t{1} << levels, int64_t{1} << levels); }

  /// Calls `action(x, y)` for each point, in raster order.
  template <class Action>
  void for_each(Action action) const {
    for (int64_t y = y0; y < y1; ++y) {
      for (int64_t x = x0; x < x1; ++x) action(x, y);
    }
  }
};

template <class T>
struct Grid {
  Area area;
  std::vector<T> values;  ///< Row-major.

  T& at(int64_t x, int64_t y) { return values[index(x, y)]; }
  const T& at(int64_t x, int64_t y) const { return values[index(x, y)]; }
  size_t index(int64_t x, int64_t y) const { return (y - area.y0) * area.width() + x - area.x0; }
};

/// The grid over `area` that holds `value(x, y)`.
template <class T, class Value>
Grid<T> make_grid(const Area& area, Value value) {
  Grid<T> grid{area};
  area.for_each([&](int64_t x, int64_t y) { grid.values.push_back(T(value(x, y))); });
  return grid;
}

using Samples = Grid<int64_t>;
using Pixels = std::vector<Samples>;  ///< One grid for each component.

}  // namespace wavelane::writer
