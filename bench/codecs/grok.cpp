// Grok as a contender.
#include <grok.h>

#include <iostream>

#include "codec.hpp"
#include "samples.hpp"

namespace wavelane::bench {
namespace {

void print_error(const char* message, void*) { std::cerr << message << '\n'; }

void start(int threads) {
  grk_initialize(nullptr, threads, nullptr);
  grk_set_msg_handlers({.error_callback = print_error});
}

ImageView view_of(const grk_image& image) {
  ImageView view;
  for (const grk_image_comp& component : std::span(image.comps, image.numcomps)) {
    const SampleType type = component.data_type == GRK_INT_16 ? SampleType::i16 : SampleType::i32;
    view.planes.push_back(
        borrowed_plane(component.data, type, component.w, component.h, component.stride));
  }
  return view;
}

using GrokOwner = std::unique_ptr<grk_object, void (*)(grk_object*)>;

class Grok : public Codec {
 public:
  explicit Grok(const Job& job) : bytes_(job.bytes.begin(), job.bytes.end()) { start(job.threads); }

  void decode() override {
    codec_.reset();
    grk_stream_params stream{};
    stream.buf = bytes_.data();
    stream.buf_len = bytes_.size();
    grk_decompress_parameters parameters{};
    codec_.reset(grk_decompress_init(&stream, &parameters));
    require(codec_ != nullptr, "grk_decompress_init");
    grk_header_info header{};
    require(grk_decompress_read_header(codec_.get(), &header), "grk_decompress_read_header");
    require(grk_decompress(codec_.get(), nullptr), "grk_decompress");
    image_ = grk_decompress_get_image(codec_.get());
    require(image_ != nullptr, "grk_decompress_get_image");
  }

  ImageView pixels() const override { return view_of(*image_); }

 private:
  std::vector<uint8_t> bytes_;  ///< A copy, since Grok asks for bytes that it may write to.
  GrokOwner codec_{nullptr, grk_object_unref};
  const grk_image* image_ = nullptr;  ///< Belongs to `codec_`.
};

/// With PLT it may be faster, but it then gets some windows of tiled files wrong.
class GrokViewer : public Viewer {
 public:
  GrokViewer(const std::filesystem::path& file, int reduce, bool uses_plt) {
    [[maybe_unused]] static const bool kStarted = (start(1), true);
    file.string().copy(stream_.file, sizeof stream_.file - 1);
    parameters_.core.reduce = static_cast<uint8_t>(reduce);
    parameters_.core.disable_random_access_flags = uses_plt ? 0 : GRK_RANDOM_ACCESS_PLT;
  }

  ImageView view(const Region& region) override {
    parameters_.dw_x0 = region.x;
    parameters_.dw_y0 = region.y;
    parameters_.dw_x1 = region.x + region.width;
    parameters_.dw_y1 = region.y + region.height;
    if (codec_) {
      require(grk_decompress_update(&parameters_, codec_.get()), "grk_decompress_update");
    } else {
      codec_.reset(grk_decompress_init(&stream_, &parameters_));
      require(codec_ != nullptr, "grk_decompress_init");
      grk_header_info header{};
      require(grk_decompress_read_header(codec_.get(), &header), "grk_decompress_read_header");
    }
    require(grk_decompress(codec_.get(), nullptr), "grk_decompress");
    const grk_image* image = grk_decompress_get_image(codec_.get());
    require(image != nullptr, "grk_decompress_get_image");
    return view_of(*image);
  }

 private:
  grk_stream_params stream_{};
  grk_decompress_parameters parameters_{};
  GrokOwner codec_{nullptr, grk_object_unref};
};

/// A codec serves for one image, whose samples it may overwrite. If `hasty`, it stops coding passes
/// that a byte target is likely to discard.
class GrokWriter : public Writer {
 public:
  GrokWriter(Order order, bool hasty)
      : order_(std::move(order)),
        hasty_(hasty),
        bytes_(2 * static_cast<size_t>(raw_bytes(order_.shape))) {
    start(order_.threads);
  }

  void load(const ImageView& pixels) override {
    std::vector<grk_image_comp> components;
    for (const Channel& channel : order_.shape.channels) {
      components.push_back({.w = channel.width,
                            .h = channel.height,
                            .dx = 1,
                            .dy = 1,
                            .prec = static_cast<uint8_t>(channel.precision),
                            .sgnd = channel.is_signed});
    }
    image_owner_.reset();
    const auto space = order_.color_transform() ? GRK_CLRSPC_SRGB : GRK_CLRSPC_GRAY;
    image_ = grk_image_new(components.size(), components.data(), space, true);
    require(image_ != nullptr, "grk_image_new");
    image_owner_.reset(&image_->obj);
    copy_samples(pixels, view_of(*image_));
  }

  std::span<const uint8_t> write() override {
    grk_stream_params stream{};
    stream.buf = bytes_.data();
    stream.buf_len = bytes_.size();
    grk_cparameters settings = parameters();
    const GrokOwner codec(grk_compress_init(&stream, &settings, image_), grk_object_unref);
    require(codec != nullptr, "grk_compress_init");
    const uint64_t size = grk_compress(codec.get(), nullptr);
    require(size > 0, "grk_compress");
    return std::span(bytes_).first(size);
  }

 private:
  grk_cparameters parameters() const {
    grk_cparameters settings;
    grk_compress_set_default_params(&settings);
    settings.cod_format = GRK_FMT_J2K;
    settings.num_threads = order_.threads;
    settings.numresolution = kLevels + 1;
    settings.cblockw_init = settings.cblockh_init = order_.style.block;
    settings.irreversible = !order_.lossless();
    settings.mct = order_.color_transform() ? 1 : 0;
    if (order_.style.bypass) settings.cblk_sty = GRK_CBLKSTY_LAZY;
    if (order_.style.ht) {
      settings.cblk_sty = GRK_CBLKSTY_HT_ONLY;
      settings.rsiz |= GRK_JPH_RSIZ_FLAG;
      settings.numgbits = 1;
    }
    if (order_.coarseness) settings.qfactor = static_cast<uint8_t>(std::lround(order_.quality()));
    if (order_.bytes) {
      settings.numlayers = 1;
      settings.allocation_by_rate_distortion = true;
      settings.layer_rate[0] = order_.ratio();
      settings.progressive_rate_control = hasty_;
    }
    return settings;
  }

  Order order_;
  bool hasty_;
  std::vector<uint8_t> bytes_;
  grk_image* image_ = nullptr;
  GrokOwner image_owner_{nullptr, grk_object_unref};
};

}  // namespace

Contender grok() {
  return {.name = std::string("Grok ") + grk_version(),
          .configurations = {configuration<Grok>()},
          .encoding = {Control::bytes,
                       Control::step,
                       {writer<GrokWriter>(Diet::planar, false),
                        writer<GrokWriter>(Diet::planar, true)}},
          .viewers = {viewer<GrokViewer>(true), viewer<GrokViewer>(false)}};
}

}  // namespace wavelane::bench
