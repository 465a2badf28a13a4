// Takes one strip from coefficients to stored samples, in the narrowest type that is exact.
#include "cpu/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/wavelet/strip.cpp"
#include <hwy/foreach_target.h>

#include "cpu/pixels/store-inl.h"
#include "cpu/wavelet/synthesis-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavelane::HWY_NAMESPACE {
namespace {

// From the coefficients that the strip really reads, which are mostly far below what bands allow.
uint64_t sample_bound(const Strip& strip, uint32_t component) {
  uint64_t bound = 0;
  strip.tile.for_each_band(
      component, strip.rect, [&](const Resolution& resolution, uint32_t band, const Rect& needed) {
        const Rect cells = resolution.blocks.cells(needed);
        uint8_t bits = 0;
        for (int64_t row = cells.y0; row < cells.y1; ++row) {
          const size_t first = strip.tile.table.bands[band].index_of(cells.x0, row);
          for (const BlockSamples& block : strip.blocks.subspan(first, cells.width()))
            bits = std::max(bits, block.bits);
        }
        bound += (uint64_t{1} << bits) - 1;
      });
  return bound;
}

template <class T>
void run(const Strip& strip, Scratch& scratch) {
  const std::span<const uint32_t> components = strip.group.components();
  std::array<std::optional<Synthesis<T>>, kMostInGroup> sources;
  std::array<Destination, kMostInGroup> destinations;
  for (size_t i = 0; i < components.size(); ++i) {
    const uint32_t c = components[i];
    sources[i].emplace(strip, c, scratch);
    const Component& format = strip.tile.layout.components[c].format;
    destinations[i] = {strip.planes[c], strip.rect.x0 - strip.windows[c].x0,
                       strip.rect.y0 - strip.windows[c].y0, format.precision, format.is_signed};
  }
  RowStore<T> store({destinations.data(), components.size()}, strip.group.color_transform,
                    strip.rect.width(), scratch);
  for (int64_t y = 0; y < strip.rect.height(); ++y) {
    T* lines[kMostInGroup] = {};
    for (size_t i = 0; i < components.size(); ++i) lines[i] = sources[i]->next_row();
    store.store(lines, y);
  }
}

void run_strip(const Strip& strip, Scratch& scratch) {
  if (!strip.group.reversible) return run<float>(strip, scratch);
  uint64_t bound = 0;
  for (const uint32_t component : strip.group.components())
    bound = std::max(bound, sample_bound(strip, component));
  if (fits_lifting(bound, 16)) return run<int16_t>(strip, scratch);
  if (fits_lifting(bound, 32)) return run<int32_t>(strip, scratch);
  run<int64_t>(strip, scratch);
}

}  // namespace
}  // namespace wavelane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavelane {
const PerIsa<StripKernel> kStripKernels = WAVELANE_PER_ISA(run_strip);
}  // namespace wavelane
#endif
