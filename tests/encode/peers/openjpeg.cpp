// Decodes with OpenJPEG.
#include <openjpeg.h>

#include <cstring>
#include <memory>
#include <stdexcept>
#include <string>

#include "encode/peers.hpp"

namespace wavelane::test {
namespace {

struct Cursor {
  std::span<const uint8_t> bytes;
  size_t at = 0;

  static OPJ_SIZE_T read(void* out, OPJ_SIZE_T wanted, void* self) {
    Cursor& cursor = *static_cast<Cursor*>(self);
    if (cursor.at >= cursor.bytes.size()) return OPJ_SIZE_T(-1);
    const size_t count = std::min(wanted, cursor.bytes.size() - cursor.at);
    std::memcpy(out, &cursor.bytes[cursor.at], count);
    cursor.at += count;
    return count;
  }

  static OPJ_OFF_T skip(OPJ_OFF_T count, void* self) {
    static_cast<Cursor*>(self)->at += count;
    return count;
  }

  static OPJ_BOOL seek(OPJ_OFF_T offset, void* self) {
    static_cast<Cursor*>(self)->at = offset;
    return OPJ_TRUE;
  }
};

}  // namespace

writer::Pixels decode_with_openjpeg(std::span<const uint8_t> file) {
  Cursor cursor{file};
  const std::unique_ptr<opj_stream_t, decltype(&opj_stream_destroy)> stream(
      opj_stream_create(1 << 16, OPJ_TRUE), opj_stream_destroy);
  opj_stream_set_user_data(stream.get(), &cursor, nullptr);
  opj_stream_set_user_data_length(stream.get(), file.size());
  opj_stream_set_read_function(stream.get(), Cursor::read);
  opj_stream_set_skip_function(stream.get(), Cursor::skip);
  opj_stream_set_seek_function(stream.get(), Cursor::seek);

  const std::unique_ptr<opj_codec_t, decltype(&opj_destroy_codec)> codec(
      opj_create_decompress(file[0] == 0xFF ? OPJ_CODEC_J2K : OPJ_CODEC_JP2), opj_destroy_codec);
  std::string errors = "OpenJPEG: ";
  opj_set_error_handler(
      codec.get(), [](const char* line, void* all) { *static_cast<std::string*>(all) += line; },
      &errors);
  opj_dparameters_t parameters;
  opj_set_default_decoder_parameters(&parameters);
  parameters.flags |= OPJ_DPARAMETERS_IGNORE_PCLR_CMAP_CDEF_FLAG;
  opj_setup_decoder(codec.get(), &parameters);
  opj_image_t* image = nullptr;
  const bool decoded = opj_read_header(stream.get(), codec.get(), &image) != 0 &&
                       opj_decode(codec.get(), stream.get(), image) != 0;
  const std::unique_ptr<opj_image_t, decltype(&opj_image_destroy)> owner(image, opj_image_destroy);
  if (!decoded) throw std::runtime_error(errors);

  writer::Pixels pixels;
  for (const opj_image_comp_t& component : std::span(image->comps, image->numcomps)) {
    pixels.push_back({{0, 0, component.w, component.h},
                      {component.data, component.data + size_t{component.w} * component.h}});
  }
  return pixels;
}

}  // namespace wavelane::test
