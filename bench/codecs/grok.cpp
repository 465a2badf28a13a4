// Grok as a contender.
#include <grok.h>

#include <iostream>

#include "codec.hpp"
#include "samples.hpp"

namespace wavelane::bench {
namespace {

void print_error(const char* message, void*) { std::cerr << message << '\n'; }

class Grok : public Codec {
 public:
  explicit Grok(const Job& job) : bytes_(job.bytes.begin(), job.bytes.end()) {
    grk_initialize(nullptr, job.threads, nullptr);
    grk_set_msg_handlers({.error_callback = print_error});
  }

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

  ImageView pixels() const override {
    ImageView view;
    for (const grk_image_comp& component : std::span(image_->comps, image_->numcomps)) {
      const SampleType type = component.data_type == GRK_INT_16 ? SampleType::i16 : SampleType::i32;
      view.planes.push_back(
          borrowed_plane(component.data, type, component.w, component.h, component.stride));
    }
    return view;
  }

 private:
  std::vector<uint8_t> bytes_;  ///< A copy, since Grok asks for bytes that it may write to.
  std::unique_ptr<grk_object, void (*)(grk_object*)> codec_{nullptr, grk_object_unref};
  const grk_image* image_ = nullptr;  ///< Belongs to `codec_`.
};

}  // namespace

Contender grok() { return {std::string("Grok ") + grk_version(), {configuration<Grok>()}}; }

}  // namespace wavelane::bench
