// Shifts the coefficients of a region of interest.
#include "cpu/roi.hpp"

#include <bit>
#include <cstdlib>

#include "cpu/block_job.hpp"

namespace wavelane {
namespace {

// Calls `action(x, y, sample)`, with positions in the band.
template <class Action>
void for_each_sample(const BlockInput& block, const Rect& rect, Action&& action) {
  visit_samples(const_cast<uint8_t*>(block.samples), block.size, [&](const auto* row) {
    for (int64_t y = rect.y0; y < rect.y1; ++y, row += block.stride) {
      for (int64_t x = rect.x0; x < rect.x1; ++x) action(x, y, int64_t{row[x - rect.x0]});
    }
  });
}

template <class T>
void copy_shifted(BlockInput& block, const Rect& rect, const Rect& roi, int shift,
                  Scratch& scratch) {
  T* copy = scratch.take<T>(rect.area() + BlockInput::kOverread);
  for_each_sample(block, rect, [&](int64_t x, int64_t y, int64_t sample) {
    copy[rect.index_of(x, y)] = T(roi.contains(x, y) ? sample << shift : sample);
  });
  block.samples = reinterpret_cast<const uint8_t*>(copy);
  block.stride = block.width;
  block.size = sizeof(T);
}

}  // namespace

void shift_roi(BlockInput& block, const Rect& rect, const Rect& roi, int shift, Scratch& scratch) {
  uint64_t inside = 0;
  uint64_t outside = 0;
  for_each_sample(block, rect, [&](int64_t x, int64_t y, int64_t sample) {
    (roi.contains(x, y) ? inside : outside) |= uint64_t(std::abs(sample));
  });
  if (inside == 0) return;
  const int bits = std::max(int(std::bit_width(inside)) + shift, int(std::bit_width(outside)));
  if (bits > 63) {
    fail(ErrorKind::unsupported, "the region of interest needs coefficients of ", bits,
         " bits, and at most 63 can be coded");
  }
  if (bits < 32) return copy_shifted<int32_t>(block, rect, roi, shift, scratch);
  copy_shifted<int64_t>(block, rect, roi, shift, scratch);
}

}  // namespace wavelane
