// Reads PNG through libpng, with palettes and transparent colours expanded and no value rescaled.
#include <png.h>

#include <algorithm>
#include <array>
#include <cmath>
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
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_ALWAYS,
                                reinterpret_cast<png_const_bytep>("acTL"), 1);
  }
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  Picture read(const ReadOptions& options, Extras& extras) {
    const Limits& limits = options.limits;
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
    png_read_end(png_, info_);
    convert_order(picture.bytes(), size_of(plane.type), std::endian::big);
    if (!samples_fit(picture)) {
      fail(ErrorKind::invalid, "a sample is deeper than the PNG text '", kPngDepthKeyword,
           "' says");
    }
    settle_significant_bits(picture, options.bits, extras.notes);
    read_annotations(extras);
    note_losses(picture.shape(), extras.notes);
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

  std::span<const png_text> texts() const {
    png_textp first = nullptr;
    const int count = png_get_text(png_, info_, &first, nullptr);
    return {first, size_t(count)};
  }

  void read_depths(Shape& shape) const {
    for (const png_text& note : texts()) {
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

  /// sBIT says that samples were scaled up. They stay so, unless the user asks for that depth.
  void settle_significant_bits(const Picture& picture, std::optional<int> bits,
                               Notes& notes) const {
    png_color_8p given = nullptr;
    if (png_get_sBIT(png_, info_, &given) == 0) return;
    const Shape& shape = picture.shape();
    const int significant = shape.color_space == ColorSpace::gray
                                ? given->gray
                                : std::max({given->red, given->green, given->blue});
    const int shift = shape.channels[0].precision - significant;
    if (shift <= 0) return;
    if (!bits) {
      notes.push_back(text("samples are kept as stored, though only their top ", significant,
                           " bits are significant; --bits ", significant, " codes those alone"));
    }
    if (bits != significant) return;
    for (const Plane& plane : std::span(picture.view().planes).first(colors_of(shape).count)) {
      visit(plane.type, [&]<class T>(T) {
        T* const samples = static_cast<T*>(plane.data);
        for (size_t i = 0; i < size_t{plane.width} * plane.height; ++i) {
          T& sample = samples[i * shape.channels.size()];
          sample = T(uint32_t(sample) >> shift);
        }
      });
    }
  }

  void read_annotations(Extras& extras) const {
    constexpr std::array<std::string_view, 6> kWorthKeeping = {
        "Title", "Author", "Description", "Copyright", "Disclaimer", "Comment"};
    for (const png_text& note : texts()) {
      if (note.key == kPngXmpKeyword) extras.annotations.xmp = note.text;
      if (std::ranges::count(kWorthKeeping, note.key) == 0) continue;
      extras.comments.push_back(text(note.key, ": ", note.text));
    }
    png_bytep exif = nullptr;
    png_uint_32 size = 0;
    if (png_get_eXIf_1(png_, info_, &size, &exif) != 0) {
      extras.annotations.exif.assign(exif, exif + size);
    }
  }

  void note_losses(const Shape& shape, Notes& notes) const {
    constexpr double kSrgbGamma = 1 / 2.2;
    constexpr double kGammaTolerance = 0.02;
    png_unknown_chunkp animation = nullptr;
    if (png_get_unknown_chunks(png_, info_, &animation) != 0) {
      notes.push_back("the file is an animation, and only its first picture is read");
    }
    double gamma = kSrgbGamma;
    png_get_gAMA(png_, info_, &gamma);
    if (shape.icc_profile.empty() && std::abs(gamma - kSrgbGamma) > kGammaTolerance) {
      notes.push_back(text("the gamma of ", gamma, " is left out, so viewers will assume sRGB"));
    }
  }

  ByteStream stream_;
  png_structp png_ = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, on_error, on_warning);
  png_infop info_ = png_create_info_struct(png_);
};

}  // namespace

Picture read_png(const Source& source, const ReadOptions& options, Extras& extras) {
  return PngReader(source).read(options, extras);
}

}  // namespace wavelane::pictures
