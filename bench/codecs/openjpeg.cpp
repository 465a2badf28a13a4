// OpenJPEG as a contender, and as the encoder of the classic workloads.
#include <openjpeg.h>

#include <algorithm>
#include <cstring>

#include "contenders.hpp"
#include "samples.hpp"

namespace wavelane::bench {
namespace {

template <class T>
using Owner = std::unique_ptr<T, void (*)(T*)>;

/// Feeds OpenJPEG from memory, for which it has no stream of its own.
struct Reader {
  std::span<const uint8_t> bytes;
  size_t position = 0;

  static OPJ_SIZE_T read(void* out, OPJ_SIZE_T size, void* self) {
    auto& reader = *static_cast<Reader*>(self);
    if (reader.position >= reader.bytes.size()) return static_cast<OPJ_SIZE_T>(-1);
    size = std::min(size, reader.bytes.size() - reader.position);
    std::memcpy(out, &reader.bytes[reader.position], size);
    reader.position += size;
    return size;
  }

  static OPJ_OFF_T skip(OPJ_OFF_T size, void* self) {
    static_cast<Reader*>(self)->position += size;
    return size;
  }

  static OPJ_BOOL seek(OPJ_OFF_T position, void* self) {
    static_cast<Reader*>(self)->position = position;
    return OPJ_TRUE;
  }
};

OPJ_SIZE_T append(void* data, OPJ_SIZE_T size, void* vector) {
  auto& out = *static_cast<std::vector<uint8_t>*>(vector);
  out.insert(out.end(), static_cast<uint8_t*>(data), static_cast<uint8_t*>(data) + size);
  return size;
}

Plane plane_of(const opj_image_comp_t& component) {
  return borrowed_plane(component.data, SampleType::i32, component.w, component.h, component.w);
}

class OpenJpeg : public Codec {
 public:
  explicit OpenJpeg(Job job) : job_(std::move(job)) {}

  void decode() override {
    image_.reset();
    Reader reader{job_.bytes};
    // Reads that pass the buffer's size bypass it, so a small one saves a copy.
    const Owner<opj_stream_t> stream(opj_stream_create(4096, OPJ_TRUE), opj_stream_destroy);
    opj_stream_set_user_data(stream.get(), &reader, nullptr);
    opj_stream_set_user_data_length(stream.get(), job_.bytes.size());
    opj_stream_set_read_function(stream.get(), Reader::read);
    opj_stream_set_skip_function(stream.get(), Reader::skip);
    opj_stream_set_seek_function(stream.get(), Reader::seek);

    const Owner<opj_codec_t> codec(opj_create_decompress(OPJ_CODEC_J2K), opj_destroy_codec);
    opj_dparameters_t parameters;
    opj_set_default_decoder_parameters(&parameters);
    require(opj_setup_decoder(codec.get(), &parameters), "opj_setup_decoder");
    if (job_.threads > 1) opj_codec_set_threads(codec.get(), job_.threads);
    opj_image_t* image = nullptr;
    require(opj_read_header(stream.get(), codec.get(), &image), "opj_read_header");
    image_.reset(image);
    require(opj_decode(codec.get(), stream.get(), image), "opj_decode");
  }

  ImageView pixels() const override {
    ImageView view;
    for (const opj_image_comp_t& component : std::span(image_->comps, image_->numcomps)) {
      view.planes.push_back(plane_of(component));
    }
    return view;
  }

 private:
  Job job_;
  Owner<opj_image_t> image_{nullptr, opj_image_destroy};
};

Owner<opj_image_t> to_image(const Picture& picture) {
  std::vector<opj_image_cmptparm_t> components;
  for (const Channel& channel : picture.shape().channels) {
    components.push_back({.dx = 1,
                          .dy = 1,
                          .w = channel.width,
                          .h = channel.height,
                          .prec = static_cast<OPJ_UINT32>(channel.precision),
                          .sgnd = channel.is_signed});
  }
  Owner<opj_image_t> image(
      opj_image_create(components.size(), components.data(), OPJ_CLRSPC_UNSPECIFIED),
      opj_image_destroy);
  require(image != nullptr, "opj_image_create");
  image->x1 = components[0].w;
  image->y1 = components[0].h;
  for (size_t c = 0; c < components.size(); ++c) {
    for (uint32_t y = 0; y < image->y1; ++y) {
      load_row(picture.view().planes[c], y, image->comps[c].data + size_t{y} * image->x1);
    }
  }
  return image;
}

}  // namespace

Contender openjpeg() {
  return {std::string("OpenJPEG ") + opj_version(), {configuration<OpenJpeg>()}};
}

std::vector<uint8_t> openjpeg_encode(const Picture& picture, std::optional<double> ratio) {
  const Owner<opj_image_t> image = to_image(picture);
  opj_cparameters_t parameters;
  opj_set_default_encoder_parameters(&parameters);
  parameters.tcp_numlayers = 1;
  parameters.cp_disto_alloc = 1;
  parameters.tcp_rates[0] = static_cast<float>(ratio.value_or(0));
  parameters.irreversible = ratio.has_value();
  parameters.tcp_mct = image->numcomps == 3 ? 1 : 0;

  std::vector<uint8_t> bytes;
  const Owner<opj_stream_t> stream(opj_stream_default_create(OPJ_FALSE), opj_stream_destroy);
  opj_stream_set_user_data(stream.get(), &bytes, nullptr);
  opj_stream_set_write_function(stream.get(), append);
  const Owner<opj_codec_t> codec(opj_create_compress(OPJ_CODEC_J2K), opj_destroy_codec);
  require(opj_setup_encoder(codec.get(), &parameters, image.get()) &&
              opj_start_compress(codec.get(), image.get(), stream.get()) &&
              opj_encode(codec.get(), stream.get()) && opj_end_compress(codec.get(), stream.get()),
          "OpenJPEG's encoder");
  return bytes;
}

}  // namespace wavelane::bench
