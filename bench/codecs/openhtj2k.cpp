// OpenHTJ2K as a contender. It keeps its structures from frame to frame, as it would for video.
#include <decoder.hpp>

#include "codec.hpp"
#include "samples.hpp"

namespace wavelane::bench {
namespace {

/// It either narrows samples into the caller's planes itself, or hands over 32-bit rows.
class OpenHtj2k : public Codec {
 public:
  OpenHtj2k(const Job& job, bool direct)
      : bytes_(job.bytes),
        threads_(job.threads),
        picture_(planar_picture(job.shape, direct ? job.shape.sample_type : SampleType::i32)) {
    const Info info = Image::open(job.bytes).info();
    for (size_t c = 0; c < info.components.size(); ++c) {
      row_steps_.push_back(info.components[c].step_y);
      if (direct) outputs_.push_back(describe(picture_.view().planes[c], info.components[c]));
    }
    decoder_.enable_single_tile_reuse(true);
  }

  void decode() override {
    // This copies the input. Lending it is no use, since decoding HT blocks overwrites them.
    decoder_.init(bytes_.data(), bytes_.size(), 0, threads_);
    decoder_.parse();
    std::vector<uint32_t> widths;
    std::vector<uint32_t> heights;
    std::vector<uint8_t> depths;
    std::vector<bool> signs;
    if (outputs_.empty()) {
      decoder_.invoke_line_based_stream_reuse(
          [this](uint32_t y, int32_t* const* rows, uint16_t) { store(y, rows); }, widths, heights,
          depths, signs);
    } else {
      decoder_.invoke_line_based_direct(outputs_.data(), outputs_.size(), widths, heights, depths,
                                        signs);
    }
  }

  ImageView pixels() const override { return picture_.view(); }

 private:
  static open_htj2k::PlanarOutputDesc describe(const Plane& plane, const ComponentInfo& component) {
    require(size_of(plane.type) <= 2, "Direct output");
    const int32_t half = 1 << (component.precision - 1);
    const int32_t shift = component.is_signed ? 0 : half;
    return {.base = plane.data,
            .stride = plane.width,
            .width = plane.width,
            .height = plane.height,
            .yr = component.step_y,
            .dc = shift,
            .maxval = shift + half - 1,
            .minval = shift - half,
            .is_16bit = size_of(plane.type) == 2};
  }

  /// `y` counts the rows of the tallest component.
  void store(uint32_t y, int32_t* const* rows) const {
    for (size_t c = 0; c < row_steps_.size(); ++c) {
      const Plane& plane = picture_.view().planes[c];
      const uint32_t step = row_steps_[c];
      if (y % step == 0 && y / step < plane.height) store_row(rows[c], plane, y / step);
    }
  }

  std::span<const uint8_t> bytes_;
  int threads_;
  Picture picture_;
  std::vector<uint32_t> row_steps_;
  std::vector<open_htj2k::PlanarOutputDesc> outputs_;
  open_htj2k::openhtj2k_decoder decoder_;
};

}  // namespace

Contender openhtj2k() {
  return {"OpenHTJ2K", {configuration<OpenHtj2k>(false), configuration<OpenHtj2k>(true)}};
}

}  // namespace wavelane::bench
