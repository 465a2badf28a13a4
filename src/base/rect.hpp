// Rectangles and the standard's rounding rules. Coordinates in a codestream have 32 bits, so no
// sum, and no product with a step or a precinct size, can overflow the 64 used here.
#pragma once

#include <algorithm>
#include <cstdint>

namespace wavelane {

constexpr int64_t ceil_div(int64_t value, int64_t divisor) {
  return (value + divisor - 1) / divisor;
}

constexpr int64_t ceil_shift(int64_t value, int bits) {
  return (value + (int64_t{1} << bits) - 1) >> bits;
}

template <class T>
constexpr T round_up(T value, std::type_identity_t<T> multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

/// The product, or the largest value if it overflows: no limit admits that.
constexpr uint64_t saturating_mul(uint64_t a, uint64_t b) {
  return b != 0 && a > UINT64_MAX / b ? UINT64_MAX : a * b;
}

constexpr uint64_t saturating_add(uint64_t a, uint64_t b) {
  return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

/// The points with x0 <= x < x1 and y0 <= y < y1.
struct Rect {
  int64_t x0 = 0;
  int64_t y0 = 0;
  int64_t x1 = 0;
  int64_t y1 = 0;

  constexpr int64_t width() const { return x1 - x0; }
  constexpr int64_t height() const { return y1 - y0; }
  constexpr bool empty() const { return x1 <= x0 || y1 <= y0; }
  /// Sides are below 2^32, so this cannot overflow.
  constexpr uint64_t area() const { return empty() ? 0 : uint64_t(width()) * uint64_t(height()); }
  constexpr bool contains(int64_t x, int64_t y) const {
    return x >= x0 && x < x1 && y >= y0 && y < y1;
  }
  /// The place of a point in raster order.
  constexpr uint64_t index_of(int64_t x, int64_t y) const {
    return uint64_t(y - y0) * uint64_t(width()) + uint64_t(x - x0);
  }
  constexpr bool operator==(const Rect&) const = default;

  /// The intersection. If it is empty, its sides are still not negative.
  constexpr Rect operator&(const Rect& other) const {
    const int64_t left = std::max(x0, other.x0);
    const int64_t top = std::max(y0, other.y0);
    return {left, top, std::max(left, std::min(x1, other.x1)),
            std::max(top, std::min(y1, other.y1))};
  }

  /// The smallest rectangle that holds both.
  constexpr Rect operator|(const Rect& other) const {
    if (empty() || other.empty()) return empty() ? other : *this;
    return {std::min(x0, other.x0), std::min(y0, other.y0), std::max(x1, other.x1),
            std::max(y1, other.y1)};
  }

  /// The samples that remain when one point in each `step_x` by `step_y` is kept (T.800 B-12).
  constexpr Rect subsampled(int64_t step_x, int64_t step_y) const {
    return {ceil_div(x0, step_x), ceil_div(y0, step_y), ceil_div(x1, step_x), ceil_div(y1, step_y)};
  }

  /// The same area after `levels` halvings (T.800 B-14).
  constexpr Rect reduced(int levels) const {
    return {ceil_shift(x0, levels), ceil_shift(y0, levels), ceil_shift(x1, levels),
            ceil_shift(y1, levels)};
  }
};

/// Cells of 2^`log_width` by 2^`log_height` points, anchored at the origin.
struct Partition {
  uint8_t log_width = 0;
  uint8_t log_height = 0;

  /// The columns and rows of the cells that `rect` touches.
  constexpr Rect cells(const Rect& rect) const {
    if (rect.empty()) return {};
    return {rect.x0 >> log_width, rect.y0 >> log_height, ceil_shift(rect.x1, log_width),
            ceil_shift(rect.y1, log_height)};
  }

  /// The points that a range of cells covers.
  constexpr Rect points(const Rect& cells) const {
    return {cells.x0 << log_width, cells.y0 << log_height, cells.x1 << log_width,
            cells.y1 << log_height};
  }

  constexpr Rect cell(int64_t column, int64_t row) const {
    return points({column, row, column + 1, row + 1});
  }
};

}  // namespace wavelane
