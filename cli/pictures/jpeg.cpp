// Reads JPEG through libjpeg, as grey, RGB or CMYK.
#include <climits>
#include <cstdio>
#include <cstdlib>

// These need FILE, and the second needs the first.
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "pictures/byte_stream.hpp"
#include "pictures/channels.hpp"
#include "pictures/formats.hpp"
#include "pictures/text.hpp"

namespace wavelane::pictures {
namespace {

// libjpeg lets an error handler leave by any means, and an exception runs destructors on its way.
[[noreturn]] void on_error(j_common_ptr jpeg) {
  const int code = jpeg->err->msg_code;
  if (code == JWRN_JPEG_EOF) fail(ErrorKind::truncated, "the JPEG file is cut off");
  if (code == JERR_NO_BACKING_STORE) {
    fail(ErrorKind::limit, "the JPEG file needs more than the memory limit");
  }
  char message[JMSG_LENGTH_MAX];
  jpeg->err->format_message(jpeg, message);
  fail(ErrorKind::invalid, "cannot read the JPEG file: ", message);
}

// libjpeg only warns of damaged data, and makes up the pixels.
void on_message(j_common_ptr jpeg, int level) {
  const int code = jpeg->err->msg_code;
  const bool harmless =
      code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR || code == JWRN_BOGUS_ICC;
  if (level < 0 && !harmless) on_error(jpeg);
}

Shape shape_of(jpeg_decompress_struct& jpeg) {
  const ColorSpace space = jpeg.out_color_space == JCS_GRAYSCALE ? ColorSpace::gray
                           : jpeg.out_color_space == JCS_RGB     ? ColorSpace::rgb
                           : jpeg.out_color_space == JCS_CMYK    ? ColorSpace::cmyk
                                                                 : ColorSpace::unknown;
  Shape shape = uniform_shape({jpeg.image_width, jpeg.image_height, 8}, jpeg.num_components, space);
  if (jpeg.density_unit != 0 && jpeg.X_density != 0 && jpeg.Y_density != 0) {
    const double units = jpeg.density_unit == 1 ? kInchesInMetre : kCentimetresInMetre;
    shape.density = Density{jpeg.X_density * units, jpeg.Y_density * units};
  }
  JOCTET* profile = nullptr;
  unsigned size = 0;
  if (jpeg_read_icc_profile(&jpeg, &profile, &size) != 0) {
    const std::unique_ptr<JOCTET, void (*)(void*)> owner(profile, std::free);
    shape.icc_profile.assign(profile, profile + size);
  }
  return shape;
}

}  // namespace

Picture read_jpeg(const Source& source, const Limits& limits) {
  constexpr int kIccMarker = JPEG_APP0 + 2;
  require_memory(source.size(), "the JPEG file", limits);
  const std::string bytes = ByteStream(source).read_text(source.size());

  jpeg_error_mgr errors{};
  jpeg_decompress_struct jpeg{.err = jpeg_std_error(&errors)};
  errors.error_exit = on_error;
  errors.emit_message = on_message;
  jpeg_create_decompress(&jpeg);
  const std::unique_ptr<jpeg_decompress_struct, void (*)(j_decompress_ptr)> destroyer(
      &jpeg, jpeg_destroy_decompress);
  jpeg.mem->max_memory_to_use = long(std::min<uint64_t>(limits.max_memory, LONG_MAX));
  jpeg_mem_src(&jpeg, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  jpeg_save_markers(&jpeg, kIccMarker, UINT16_MAX);
  jpeg_read_header(&jpeg, TRUE);

  Picture picture = allocate(shape_of(jpeg), limits);
  jpeg_start_decompress(&jpeg);
  while (jpeg.output_scanline < jpeg.output_height) {
    auto* row = reinterpret_cast<JSAMPROW>(picture.view().planes[0].at(0, jpeg.output_scanline));
    jpeg_read_scanlines(&jpeg, &row, 1);
  }
  // Adobe's files store the absence of ink.
  if (jpeg.out_color_space == JCS_CMYK && jpeg.saw_Adobe_marker != 0) {
    for (std::byte& sample : picture.bytes()) sample = ~sample;
  }
  jpeg_finish_decompress(&jpeg);
  return picture;
}

}  // namespace wavelane::pictures
