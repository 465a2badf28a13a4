// Reads PNG through libpng, with palettes and transparent colours expanded and no value rescaled.
#include <png.h>

#include <sstream>

#include "pictures/byte_stream.hpp"
#include "pictures/channels.hpp"
#include "pictures/formats.hpp"
#include "pictures/rows.hpp"
#include "pictures/text.hpp"

namespace wavelane::pictures {
namespace {

// libpng lets an error handler leave by any means, and an exception runs destructors on its way.
[[noreturn]] void on_error(png_structp /*png*/, const char* message) {
  fail(ErrorKind::invalid, "the PNG file is damaged: ", message);
}

void on_warning(png_structp /*png*/, const char* /*message*/) {}

void on_read(png_structp png, png_bytep out, size_t count) {
  static_cast<ByteStream*>(png_get_io_ptr(png))
      ->read(std::as_writable_bytes(std::span(out, count)));
}

class PngReader {
 public:
  explicit PngReader(const Source& source) : stream_(source) {
    if (info_ == nullptr) {
      png_destroy_read_struct(&png_, nullptr, nullptr);
      throw std::bad_alloc();
    }
    png_set_read_fn(png_, &stream_, on_read);
    png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  }
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  Picture read(const Limits& limits) {
    png_set_chunk_malloc_max(png_, limits.max_box_size);
    png_read_info(png_, info_);
    // Allocated first, so that the limits are checked before libpng makes its row buffers.
    Picture picture = allocate(shape(), limits);
    if (expands()) png_set_expand(png_);
    png_set_packing(png_);
    const int passes = png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);
    const Plane& plane = picture.view().planes[0];
    for (int pass = 0; pass < passes; ++pass) {
      for (uint32_t y = 0; y < plane.height; ++y) {
        png_read_row(png_, reinterpret_cast<png_bytep>(plane.at(0, y)), nullptr);
      }
    }
    png_read_end(png_, nullptr);
    convert_order(picture.bytes(), size_of(plane.type), std::endian::big);
    if (!samples_fit(picture)) {
      fail(ErrorKind::invalid, "a sample is deeper than the PNG text '", kPngDepthKeyword,
           "' says");
    }
    return picture;
  }

 private:
  bool has_transparent_color() const { return png_get_valid(png_, info_, PNG_INFO_tRNS) != 0; }
  bool expands() const {
    return png_get_color_type(png_, info_) == PNG_COLOR_TYPE_PALETTE || has_transparent_color();
  }

  Shape shape() const {
    const int type = png_get_color_type(png_, info_);
    const bool color = (type & PNG_COLOR_MASK_COLOR) != 0;
    const bool alpha = (type & PNG_COLOR_MASK_ALPHA) != 0 || has_transparent_color();
    const int bits = std::max<int>(png_get_bit_depth(png_, info_), expands() ? 8 : 1);
    Shape shape = uniform_shape(
        {png_get_image_width(png_, info_), png_get_image_height(png_, info_), bits},
        (color ? 3 : 1) + (alpha ? 1 : 0), color ? ColorSpace::rgb : ColorSpace::gray);
    if (alpha) shape.channels.back().role = Role::alpha;
    read_depths(shape);
    read_metadata(shape);
    return shape;
  }

  void read_depths(Shape& shape) const {
    png_textp notes = nullptr;
    const int count = png_get_text(png_, info_, &notes, nullptr);
    for (const png_text& note : std::span(notes, count)) {
      if (note.key != kPngDepthKeyword) continue;
      std::istringstream depths(note.text);
      for (Channel& channel : shape.channels) {
        int depth = 0;
        if (depths >> depth && depth >= 1 && depth < channel.precision) channel.precision = depth;
      }
    }
  }

  void read_metadata(Shape& shape) const {
    png_charp title = nullptr;
    png_bytep profile = nullptr;
    png_uint_32 size = 0;
    int method = 0;
    if (png_get_iCCP(png_, info_, &title, &method, &profile, &size) != 0) {
      shape.icc_profile.assign(profile, profile + size);
    }
    const Density density{double(png_get_x_pixels_per_meter(png_, info_)),
                          double(png_get_y_pixels_per_meter(png_, info_))};
    if (density.x > 0 && density.y > 0) shape.density = density;
  }

  ByteStream stream_;
  png_structp png_ = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, on_error, on_warning);
  png_infop info_ = png_create_info_struct(png_);
};

}  // namespace

Picture read_png(const Source& source, const Limits& limits) {
  return PngReader(source).read(limits);
}

}  // namespace wavelane::pictures
