// Runs OpenJPEG's decoder on bytes in memory.
#include "support/openjpeg.hpp"

#include <algorithm>

namespace wavelane::test {
namespace {

struct Cursor {
  std::span<const uint8_t> bytes;
  size_t offset = 0;

  static OPJ_SIZE_T read(void* to, OPJ_SIZE_T size, void* cursor) {
    auto& [bytes, offset] = *static_cast<Cursor*>(cursor);
    if (offset >= bytes.size()) return OPJ_SIZE_T(-1);
    size = std::min(size, bytes.size() - offset);
    std::copy_n(&bytes[offset], size, static_cast<uint8_t*>(to));
    offset += size;
    return size;
  }

  static OPJ_OFF_T skip(OPJ_OFF_T size, void* cursor) {
    static_cast<Cursor*>(cursor)->offset += size;
    return size;
  }

  static OPJ_BOOL seek(OPJ_OFF_T offset, void* cursor) {
    static_cast<Cursor*>(cursor)->offset = offset;
    return OPJ_TRUE;
  }
};

}  // namespace

PeerImage open_with_openjpeg(std::span<const uint8_t> file, std::string* errors) {
  Cursor cursor{file};
  const std::unique_ptr<opj_stream_t, decltype(&opj_stream_destroy)> stream(
      opj_stream_default_create(OPJ_TRUE), opj_stream_destroy);
  opj_stream_set_user_data(stream.get(), &cursor, nullptr);
  opj_stream_set_user_data_length(stream.get(), file.size());
  opj_stream_set_read_function(stream.get(), Cursor::read);
  opj_stream_set_skip_function(stream.get(), Cursor::skip);
  opj_stream_set_seek_function(stream.get(), Cursor::seek);

  const std::unique_ptr<opj_codec_t, decltype(&opj_destroy_codec)> codec(
      opj_create_decompress(file[0] == 0xFF ? OPJ_CODEC_J2K : OPJ_CODEC_JP2), opj_destroy_codec);
  const auto note = [](const char* line, void* all) { *static_cast<std::string*>(all) += line; };
  if (errors != nullptr) opj_set_error_handler(codec.get(), note, errors);
  opj_dparameters_t parameters;
  opj_set_default_decoder_parameters(&parameters);
  parameters.flags |= OPJ_DPARAMETERS_IGNORE_PCLR_CMAP_CDEF_FLAG;
  opj_setup_decoder(codec.get(), &parameters);
  opj_image_t* image = nullptr;
  const bool decoded = opj_read_header(stream.get(), codec.get(), &image) != 0 &&
                       opj_decode(codec.get(), stream.get(), image) != 0;
  PeerImage owned(image, opj_image_destroy);
  if (!decoded) owned.reset();
  return owned;
}

}  // namespace wavelane::test
