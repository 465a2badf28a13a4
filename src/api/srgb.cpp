// Colour management, through Little CMS.
#include "api/srgb.hpp"

#include <lcms2.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "base/fail.hpp"
#include "container/channels.hpp"
#include "plan/plan.hpp"

namespace wavelane {
namespace {

template <auto kRelease>
struct Releaser {
  template <class Handle>
  void operator()(Handle* handle) const {
    kRelease(handle);
  }
};

using Context = std::unique_ptr<std::remove_pointer_t<cmsContext>, Releaser<cmsDeleteContext>>;
using IccProfile = std::unique_ptr<void, Releaser<cmsCloseProfile>>;
using Transform = std::unique_ptr<void, Releaser<cmsDeleteTransform>>;
using Curve = std::unique_ptr<cmsToneCurve, Releaser<cmsFreeToneCurve>>;

size_t srgb_color_count(ColorSpace space) { return space == ColorSpace::gray ? 1 : 3; }

bool is_8_bit(const Channel& channel) { return channel.precision == 8 && !channel.is_signed; }

IccProfile srgb_profile(cmsContext context, ColorSpace space) {
  if (space != ColorSpace::gray) return IccProfile(cmsCreate_sRGBProfileTHR(context));
  constexpr cmsFloat64Number kSrgbCurve[] = {2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045};
  const Curve curve(cmsBuildParametricToneCurve(context, 4, kSrgbCurve));
  return IccProfile(cmsCreateGrayProfileTHR(context, cmsD50_xyY(), curve.get()));
}

// A sample's value in the units that the conversion takes.
struct Scale {
  double offset;
  double factor;

  float operator()(double sample) const { return float((sample + offset) * factor); }
};

Scale full_scale(const Channel& channel, double top) {
  const SampleRange range(channel.precision, channel.is_signed);
  return {double(-range.lowest - range.offset), top / double(range.highest - range.lowest)};
}

uint8_t to_byte(float value) { return uint8_t(std::lrint(std::clamp(value, 0.0F, 255.0F))); }

// Calls `visit(x, sample)` for a run of a row.
template <class Visit>
void read_run(const Plane& plane, size_t x0, size_t y, size_t count, Visit&& take) {
  visit(plane.type, [&]<class T>(T) {
    for (size_t x = 0; x < count; ++x) take(x, *reinterpret_cast<const T*>(plane.at(x0 + x, y)));
  });
}

}  // namespace

class SrgbConverter::Runs {
 public:
  static constexpr size_t kRun = 1024;

  explicit Runs(const Shape& shape)
      : shape_(shape),
        in_colors_(color_count(shape.color_space)),
        out_colors_(srgb_color_count(shape.color_space)) {
    const bool lab = shape.color_space == ColorSpace::lab;
    const bool managed = lab || !shape.icc_profile.empty();
    // Little CMS has fast paths for bytes. It takes floats from 0 to 1, but ink in percent.
    in_bytes_ = managed && !lab &&
                std::all_of(shape.channels.begin(), shape.channels.begin() + in_colors_, is_8_bit);
    const double top = !managed ? 255 : shape.color_space == ColorSpace::cmyk ? 100 : 1;
    for (size_t c = 0; c < in_colors_; ++c) {
      scales_[c] = full_scale(shape.channels[c], lab ? shape.lab.range[c] : top);
      if (lab) scales_[c].offset -= shape.lab.offset[c];
    }
    if (managed) open_transform(lab);
  }

  void convert_run(const ImageView& picture, size_t x0, size_t y, size_t count,
                   std::span<const uint32_t> selected, const ImageView& out) const {
    uint8_t colors[3 * kRun];
    convert_colors(picture, x0, y, count, colors);
    for (size_t i = 0; i < selected.size(); ++i) {
      const Plane& plane = out.planes[i];
      uint8_t other[kRun];
      const bool is_color = selected[i] < out_colors_;
      if (!is_color) {
        const size_t channel = selected[i] - out_colors_ + in_colors_;
        const Scale scale = full_scale(shape_.channels[channel], 255);
        read_run(picture.planes[channel], x0, y, count,
                 [&](size_t x, auto sample) { other[x] = to_byte(scale(double(sample))); });
      }
      visit(plane.type, [&]<class T>(T) {
        for (size_t x = 0; x < count; ++x) {
          *reinterpret_cast<T*>(plane.at(x0 + x, y)) =
              T(is_color ? colors[x * out_colors_ + selected[i]] : other[x]);
        }
      });
    }
  }

 private:
  void open_transform(bool lab) {
    context_.reset(cmsCreateContext(nullptr, nullptr));
    const IccProfile from(lab ? cmsCreateLab4ProfileTHR(context_.get(), nullptr)
                              : cmsOpenProfileFromMemTHR(context_.get(), shape_.icc_profile.data(),
                                                         uint32_t(shape_.icc_profile.size())));
    const IccProfile to = srgb_profile(context_.get(), shape_.color_space);
    if (from && to) {
      transform_.reset(
          cmsCreateTransformTHR(context_.get(), from.get(),
                                cmsFormatterForColorspaceOfProfile(from.get(), in_bytes_ ? 1 : 4,
                                                                   in_bytes_ ? FALSE : TRUE),
                                to.get(), out_colors_ == 1 ? TYPE_GRAY_8 : TYPE_RGB_8,
                                INTENT_PERCEPTUAL, cmsFLAGS_NOCACHE));
    }
    if (!transform_) fail(ErrorKind::invalid, "the file's ICC profile cannot be applied");
  }

  void convert_colors(const ImageView& picture, size_t x0, size_t y, size_t count,
                      uint8_t* colors) const {
    float values[4 * kRun];
    uint8_t bytes[4 * kRun];
    for (size_t c = 0; c < in_colors_; ++c) {
      read_run(picture.planes[c], x0, y, count, [&](size_t x, auto sample) {
        bytes[x * in_colors_ + c] = uint8_t(int64_t(sample));
        values[x * in_colors_ + c] = scales_[c](double(sample));
      });
    }
    if (transform_) {
      cmsDoTransform(transform_.get(), in_bytes_ ? static_cast<const void*>(bytes) : values, colors,
                     uint32_t(count));
    } else if (shape_.color_space == ColorSpace::cmyk) {
      // With no profile, inks are taken to be ideal.
      for (size_t i = 0; i < 3 * count; ++i) {
        const float* inks = values + i / 3 * 4;
        colors[i] = to_byte((255 - inks[i % 3]) * (255 - inks[3]) / 255);
      }
    } else {
      std::transform(values, values + count * in_colors_, colors, to_byte);
    }
  }

  const Shape& shape_;
  size_t in_colors_;
  size_t out_colors_;
  bool in_bytes_ = false;
  std::array<Scale, 4> scales_{};
  Context context_;
  Transform transform_;
};

bool needs_srgb_step(const Shape& picture, const Info& info) {
  const ColorSpace space = picture.color_space;
  const auto enumerated = info.enumerated_color_space;
  if (space == ColorSpace::unknown || space == ColorSpace::ycc ||
      (enumerated && !has_srgb_primaries(*enumerated))) {
    fail(ErrorKind::unsupported, "unsupported: there is no conversion to sRGB from ",
         space == ColorSpace::ycc ? "YCC of unlike depths, or of more than 24 bits"
         : enumerated             ? text("enumerated colour space ", *enumerated)
                                  : "an unknown colour space");
  }
  return space == ColorSpace::cmyk || space == ColorSpace::lab || !picture.icc_profile.empty() ||
         !std::all_of(picture.channels.begin(), picture.channels.end(), is_8_bit);
}

Shape srgb_shape(const Shape& picture) {
  Shape shape{
      .channels = picture.channels,
      .color_space = picture.color_space == ColorSpace::gray ? ColorSpace::gray : ColorSpace::rgb,
      .ycc_guessed = picture.ycc_guessed,
      .density = picture.density};
  if (picture.color_space == ColorSpace::cmyk) shape.channels.erase(shape.channels.begin());
  for (Channel& channel : shape.channels) {
    channel.precision = 8;
    channel.is_signed = false;
  }
  return shape;
}

SrgbConverter::SrgbConverter(const Shape& shape, std::span<const uint32_t> selected)
    : runs_(std::make_unique<Runs>(shape)), selected_(selected) {}
SrgbConverter::~SrgbConverter() = default;

void SrgbConverter::convert(const ImageView& rows, const ImageView& out) const {
  const size_t width = rows.planes[0].width;
  for (size_t y = 0; y < rows.planes[0].height; ++y) {
    for (size_t x = 0; x < width; x += Runs::kRun)
      runs_->convert_run(rows, x, y, std::min(Runs::kRun, width - x), selected_, out);
  }
}

}  // namespace wavelane
