// OpenHTJ2K as a contender. Its decoder keeps its structures from frame to frame, as for video.
#include <bit>
#include <decoder.hpp>
#include <encoder.hpp>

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

/// An encoder serves for one picture. It either reads whole 32-bit planes, or asks for rows.
class OpenHtj2kWriter : public Writer {
 public:
  OpenHtj2kWriter(Order order, bool by_rows) : order_(std::move(order)), by_rows_(by_rows) {}

  void load(const ImageView& pixels) override { pixels_ = pixels; }

  std::span<const uint8_t> write() override {
    constexpr uint8_t kNoQfactor = 0xFF;
    std::vector<int32_t*> planes;
    for (const Plane& plane : pixels_.planes) {
      if (!by_rows_) planes.push_back(static_cast<int32_t*>(plane.data));
    }
    open_htj2k::siz_params siz = size();
    open_htj2k::cod_params cod = coding();
    open_htj2k::qcd_params qcd{.number_of_guardbits = 1, .base_step = order_.step()};
    open_htj2k::openhtj2k_encoder encoder("", planes, siz, cod, qcd, kNoQfactor, false, 0,
                                          order_.threads);
    bytes_.clear();
    encoder.set_output_buffer(bytes_);
    if (by_rows_) {
      encoder.invoke_line_based_stream([this](uint32_t y, int32_t** rows, uint16_t count) {
        for (uint16_t c = 0; c < count; ++c) load_row(pixels_.planes[c], y, rows[c]);
      });
    } else {
      encoder.invoke_line_based();
    }
    return bytes_;
  }

 private:
  open_htj2k::siz_params size() const {
    const std::vector<Channel>& channels = order_.shape.channels;
    open_htj2k::siz_params siz{.Csiz = static_cast<uint16_t>(channels.size())};
    siz.Xsiz = siz.XTsiz = channels[0].width;
    siz.Ysiz = siz.YTsiz = channels[0].height;
    for (const Channel& channel : channels) {
      siz.Ssiz.push_back((channel.precision - 1) | (channel.is_signed ? 0x80 : 0));
    }
    siz.XRsiz = siz.YRsiz = std::vector<uint8_t>(channels.size(), 1);
    return siz;
  }

  /// The fields are those of the COD marker.
  open_htj2k::cod_params coding() const {
    const auto exponent = static_cast<uint16_t>(std::countr_zero(order_.style.block) - 2);
    return {.blkwidth = exponent,
            .blkheight = exponent,
            .is_max_precincts = true,
            .number_of_layers = 1,
            .use_color_trafo = order_.color_transform(),
            .dwt_levels = kLevels,
            .codeblock_style = 0x40,
            .transformation = order_.lossless()};
  }

  Order order_;
  bool by_rows_;
  ImageView pixels_;
  std::vector<uint8_t> bytes_;
};

}  // namespace

Contender openhtj2k() {
  return {.name = "OpenHTJ2K",
          .configurations = {configuration<OpenHtj2k>(false), configuration<OpenHtj2k>(true)},
          .encoding = {.ht = Control::step,
                       .configurations = {writer<OpenHtj2kWriter>(Diet::planar, true),
                                          writer<OpenHtj2kWriter>(Diet::planar_i32, true),
                                          writer<OpenHtj2kWriter>(Diet::planar_i32, false)}}};
}

}  // namespace wavelane::bench
