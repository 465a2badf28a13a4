// Makes a picture's channels from decoded components: palette, upsampling, and YCC to RGB.
#include "cpu/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/pixels/render.cpp"
#include <hwy/foreach_target.h>

#include "cpu/pixels/store-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavelane::HWY_NAMESPACE {
namespace {

/// One channel's rows, centred on zero.
template <class T>
class ChannelRows {
 public:
  ChannelRows() = default;
  ChannelRows(const ChannelPlan& channel, const Plane& plane, const Rect& window, const Rect& part,
              Scratch& scratch)
      : channel_(&channel),
        plane_(&plane),
        window_(window),
        part_(part),
        samples_(repeated_samples(part, channel.repeat_x, channel.repeat_y, window)),
        values_(scratch.take_zeroed<T>(samples_.width() + 2 * kLanes<T>) + 1),
        line_(channel.repeat_x == 1 ? values_
                                    : scratch.take_zeroed<T>(part.width() + 4 * kLanes<T>) + 1) {}

  T* row(int64_t y) {
    const int64_t source_row = std::max(y / channel_->repeat_y, window_.y0);
    const std::byte* from =
        plane_->at(samples_.x0 - window_.x0, (source_row - window_.y0) % plane_->height);
    visit(plane_->type,
          [&]<class Sample>(Sample) HWY_ATTR { look_up(reinterpret_cast<const Sample*>(from)); });
    if (channel_->repeat_x > 1) repeat();
    return line_;
  }

 private:
  template <class Sample>
  WL_INLINE void look_up(const Sample* HWY_RESTRICT from) {
    const std::span<const int64_t> palette = channel_->palette;
    const int64_t offset = SampleRange(channel_->precision, channel_->is_signed).offset;
    const auto count = size_t(samples_.width());
    T* HWY_RESTRICT values = values_;
    if (palette.empty()) {
      // In the narrowest type that holds a sample, so that the compiler makes vectors of it.
      using Wide = std::conditional_t<sizeof(Sample) <= 2, int32_t, int64_t>;
      for (size_t x = 0; x < count; ++x) values[x] = T(Wide(from[x]) - Wide(offset));
    } else {
      const auto last = int64_t(palette.size() - 1);
      for (size_t x = 0; x < count; ++x) {
        values[x] = T(palette[std::clamp<int64_t>(int64_t(from[x]), 0, last)] - offset);
      }
    }
  }

  WL_INLINE void repeat() {
    // Pixels that come before the component's first sample use that sample.
    const int64_t repeat = channel_->repeat_x;
    values_[-1] = values_[0];
    const T* from = values_ + (part_.x0 / repeat - samples_.x0);
    T* to = line_ - part_.x0 % repeat;
    if (repeat == 2) {
      for (; to < line_ + part_.width(); from += kLanes<T>, to += 2 * kLanes<T>) {
        const Vec<T> values = hn::LoadU(Tag<T>(), from);
        store_zipped<T>(values, values, to);
      }
    } else {
      for (int64_t x = 0; x < part_.width(); ++x) line_[x] = from[(part_.x0 % repeat + x) / repeat];
    }
  }

  const ChannelPlan* channel_ = nullptr;
  const Plane* plane_ = nullptr;
  Rect window_;
  Rect part_;
  Rect samples_;
  T* values_ = nullptr;  ///< One for each of the component's samples.
  T* line_ = nullptr;    ///< One for each pixel.
};

template <class T>
void render_group(const Plan& plan, const RenderGroup& group, std::span<const Plane> components,
                  const Rect& part, const ImageView& out, Scratch& scratch) {
  const std::span<const ChannelPlan> channels = group.channels;
  std::array<ChannelRows<T>, kMostInGroup> sources;
  std::array<Destination, kMostInGroup> destinations;
  for (size_t i = 0; i < channels.size(); ++i) {
    const ChannelPlan& channel = channels[i];
    sources[i] = {channel, components[channel.component], plan.windows[channel.component], part,
                  scratch};
    if (!channel.output) continue;
    destinations[i] = {out.planes[*channel.output], part.x0 - plan.picture.x0,
                       part.y0 - plan.picture.y0, channel.precision, group.output_is_signed(i)};
  }
  RowStore<T> store({destinations.data(), channels.size()}, group.ycc_to_rgb, part.width(),
                    scratch);
  for (int64_t y = part.y0; y < part.y1; ++y) {
    T* lines[kMostInGroup] = {};
    for (size_t i = 0; i < channels.size(); ++i) lines[i] = sources[i].row(y);
    store.store(lines, y - part.y0);
  }
}

void render(const Plan& plan, std::span<const Plane> components, const Rect& part,
            const ImageView& out, Scratch& scratch) {
  const auto is_deep = [](const ChannelPlan& channel) { return channel.precision > 32; };
  for (const RenderGroup& group : plan.render_groups()) {
    if (group.ycc_to_rgb) {
      render_group<float>(plan, group, components, part, out, scratch);
    } else if (std::any_of(group.channels.begin(), group.channels.end(), is_deep)) {
      render_group<int64_t>(plan, group, components, part, out, scratch);
    } else {
      render_group<int32_t>(plan, group, components, part, out, scratch);
    }
    scratch.reset();
  }
}

}  // namespace
}  // namespace wavelane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavelane {
const PerIsa<RenderKernel> kRenderKernels = WAVELANE_PER_ISA(render);
}  // namespace wavelane
#endif
