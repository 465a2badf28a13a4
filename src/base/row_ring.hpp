// Room for a band of rows that moves down a picture.
//
// A plane that is shorter than its channel is a ring: row y is at y % height. So a whole picture is
// just a ring that never wraps, and kernels need not tell them apart.
#pragma once

#include "base/buffer_pool.hpp"
#include "wavelane/picture.hpp"
#include "wavelane/rows.hpp"

namespace wavelane {

/// The row, of a picture's `total`, that row `y` of a channel of `height` goes with.
constexpr uint32_t picture_row(uint64_t y, uint32_t height, uint32_t total) {
  return y >= height ? total : uint32_t(y * total / height);
}

class RowRing {
 public:
  /// It starts with room for one row. `total` is the picture's rows, if its channels have fewer.
  RowRing(const Shape& shape, Layout layout, BufferPool& pool, Budget& budget, uint32_t total = 0);

  /// Makes room for any `rows` consecutive rows, and forgets what it held.
  void reserve(uint64_t rows);

  uint32_t total() const { return total_; }
  uint32_t capacity() const { return capacity_; }
  /// The reference lasts, and follows `reserve`. An empty plane has no data.
  const ImageView& view() const { return view_; }
  /// How many rows take about `bytes`: one at the least.
  uint32_t rows_in(uint64_t bytes) const;

  /// As many of `rows` as lie in one piece: one at the least.
  Rows unbroken(Rows rows) const;
  /// Of unbroken rows.
  ImageView band(Rows rows) const;

 private:
  Shape shape_;
  Layout layout_;
  BufferPool& pool_;
  Budget& budget_;
  uint32_t total_;
  uint32_t capacity_ = 0;
  Buffer samples_;
  ImageView view_;
};

}  // namespace wavelane
