// OpenJPEG as a contender.
#include <openjpeg.h>

#include <algorithm>
#include <cstring>

#include "codec.hpp"
#include "samples.hpp"

namespace wavelane::bench {
namespace {

template <class T>
using OpjOwner = std::unique_ptr<T, void (*)(T*)>;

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

ImageView view_of(const opj_image_t& image) {
  ImageView view;
  for (const opj_image_comp_t& part : std::span(image.comps, image.numcomps)) {
    view.planes.push_back(borrowed_plane(part.data, SampleType::i32, part.w, part.h, part.w));
  }
  return view;
}

class OpenJpeg : public Codec {
 public:
  explicit OpenJpeg(Job job) : job_(std::move(job)) {}

  void decode() override {
    image_.reset();
    Reader reader{job_.bytes};
    // Reads that pass the buffer's size bypass it, so a small one saves a copy.
    const OpjOwner<opj_stream_t> stream(opj_stream_create(4096, OPJ_TRUE), opj_stream_destroy);
    opj_stream_set_user_data(stream.get(), &reader, nullptr);
    opj_stream_set_user_data_length(stream.get(), job_.bytes.size());
    opj_stream_set_read_function(stream.get(), Reader::read);
    opj_stream_set_skip_function(stream.get(), Reader::skip);
    opj_stream_set_seek_function(stream.get(), Reader::seek);

    const OpjOwner<opj_codec_t> codec(opj_create_decompress(OPJ_CODEC_J2K), opj_destroy_codec);
    opj_dparameters_t parameters;
    opj_set_default_decoder_parameters(&parameters);
    require(opj_setup_decoder(codec.get(), &parameters), "opj_setup_decoder");
    if (job_.threads > 1) opj_codec_set_threads(codec.get(), job_.threads);
    opj_image_t* image = nullptr;
    require(opj_read_header(stream.get(), codec.get(), &image), "opj_read_header");
    image_.reset(image);
    require(opj_decode(codec.get(), stream.get(), image), "opj_decode");
  }

  ImageView pixels() const override { return view_of(*image_); }

 private:
  Job job_;
  OpjOwner<opj_image_t> image_{nullptr, opj_image_destroy};
};

/// A codec serves for several windows only if the image is one tile.
class OpenJpegViewer : public Viewer {
 public:
  OpenJpegViewer(const std::filesystem::path& file, int reduce)
      : stream_(opj_stream_create_file_stream(file.c_str(), 4096, OPJ_TRUE), opj_stream_destroy) {
    require(stream_ != nullptr, "opj_stream_create_file_stream");
    opj_dparameters_t parameters;
    opj_set_default_decoder_parameters(&parameters);
    parameters.cp_reduce = reduce;
    require(opj_setup_decoder(codec_.get(), &parameters), "opj_setup_decoder");
    opj_image_t* image = nullptr;
    require(opj_read_header(stream_.get(), codec_.get(), &image), "opj_read_header");
    image_.reset(image);
  }

  ImageView view(const Region& region) override {
    const auto x = static_cast<OPJ_INT32>(region.x);
    const auto y = static_cast<OPJ_INT32>(region.y);
    require(opj_set_decode_area(codec_.get(), image_.get(), x, y,
                                x + static_cast<OPJ_INT32>(region.width),
                                y + static_cast<OPJ_INT32>(region.height)),
            "opj_set_decode_area");
    require(opj_decode(codec_.get(), stream_.get(), image_.get()), "opj_decode");
    return view_of(*image_);
  }

 private:
  OpjOwner<opj_stream_t> stream_;
  OpjOwner<opj_codec_t> codec_{opj_create_decompress(OPJ_CODEC_J2K), opj_destroy_codec};
  OpjOwner<opj_image_t> image_{nullptr, opj_image_destroy};
};

OpjOwner<opj_image_t> blank_image(const Shape& shape) {
  std::vector<opj_image_cmptparm_t> components;
  for (const Channel& channel : shape.channels) {
    components.push_back({.dx = 1,
                          .dy = 1,
                          .w = channel.width,
                          .h = channel.height,
                          .prec = static_cast<OPJ_UINT32>(channel.precision),
                          .sgnd = channel.is_signed});
  }
  OpjOwner<opj_image_t> image(
      opj_image_create(components.size(), components.data(), OPJ_CLRSPC_UNSPECIFIED),
      opj_image_destroy);
  require(image != nullptr, "opj_image_create");
  image->x1 = components[0].w;
  image->y1 = components[0].h;
  return image;
}

/// A codec serves for one image, whose samples it takes over.
class OpenJpegWriter : public Writer {
 public:
  explicit OpenJpegWriter(Order order) : order_(std::move(order)) {}

  void load(const ImageView& pixels) override {
    image_ = blank_image(order_.shape);
    copy_samples(pixels, view_of(*image_));
  }

  std::span<const uint8_t> write() override {
    bytes_.clear();
    const OpjOwner<opj_stream_t> stream(opj_stream_default_create(OPJ_FALSE), opj_stream_destroy);
    opj_stream_set_user_data(stream.get(), &bytes_, nullptr);
    opj_stream_set_write_function(stream.get(), append);
    const OpjOwner<opj_codec_t> codec(opj_create_compress(OPJ_CODEC_J2K), opj_destroy_codec);
    opj_cparameters_t settings = parameters();
    require(opj_setup_encoder(codec.get(), &settings, image_.get()), "opj_setup_encoder");
    if (order_.threads > 1) opj_codec_set_threads(codec.get(), order_.threads);
    require(opj_start_compress(codec.get(), image_.get(), stream.get()), "opj_start_compress");
    require(opj_encode(codec.get(), stream.get()), "opj_encode");
    require(opj_end_compress(codec.get(), stream.get()), "opj_end_compress");
    return bytes_;
  }

 private:
  opj_cparameters_t parameters() const {
    opj_cparameters_t settings;
    opj_set_default_encoder_parameters(&settings);
    settings.numresolution = kLevels + 1;
    settings.cblockw_init = settings.cblockh_init = static_cast<int>(order_.style.block);
    settings.mode = order_.style.bypass ? 1 : 0;
    settings.tcp_numlayers = 1;
    settings.cp_disto_alloc = 1;
    settings.tcp_rates[0] = static_cast<float>(order_.ratio());
    settings.irreversible = !order_.lossless();
    settings.tcp_mct = order_.color_transform() ? 1 : 0;
    return settings;
  }

  Order order_;
  OpjOwner<opj_image_t> image_{nullptr, opj_image_destroy};
  std::vector<uint8_t> bytes_;
};

}  // namespace

Contender openjpeg() {
  return {.name = std::string("OpenJPEG ") + opj_version(),
          .configurations = {configuration<OpenJpeg>()},
          .encoding = {.classic = Control::bytes,
                       .configurations = {writer<OpenJpegWriter>(Diet::planar)}},
          .viewers = {viewer<OpenJpegViewer>()}};
}

}  // namespace wavelane::bench
