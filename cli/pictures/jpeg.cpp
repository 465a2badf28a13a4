// Reads JPEG through libjpeg: as grey, RGB or CMYK, or as its own Y, Cb and Cr planes.
#include <lcms2.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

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

using namespace std::string_view_literals;

constexpr int kExifMarker = JPEG_APP0 + 1;  // XMP's too.
constexpr int kIccMarker = JPEG_APP0 + 2;
constexpr int kPhotoshopMarker = JPEG_APP0 + 13;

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

/// Bytes left over after a scan mean that its decoding lost step, unless they are a camera's zeros.
bool skipped_only_padding(const jpeg_decompress_struct& jpeg) {
  const JOCTET* const end = jpeg.src->next_input_byte;
  return jpeg.input_scan_number == 0 ||
         std::none_of(end - jpeg.err->msg_parm.i[0], end, std::identity{});
}

// libjpeg only warns of damaged data, and makes up the pixels.
void on_message(j_common_ptr jpeg, int level) {
  const int code = jpeg->err->msg_code;
  if (level >= 0 || code == JWRN_JFIF_MAJOR) return;
  if (code == JWRN_BOGUS_ICC) {
    static_cast<Notes*>(jpeg->client_data)
        ->push_back("the ICC profile is damaged, and is left out");
  } else if (code != JWRN_EXTRANEOUS_DATA ||
             !skipped_only_padding(*reinterpret_cast<j_decompress_ptr>(jpeg))) {
    on_error(jpeg);
  }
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

void read_markers(const jpeg_decompress_struct& jpeg, Extras& extras) {
  constexpr std::string_view kXmpPrefix = "http://ns.adobe.com/xap/1.0/\0"sv;
  constexpr std::array<std::pair<std::string_view, std::string_view>, 3> kLeftOut = {{
      {"http://ns.adobe.com/xmp/extension/", "the extended part of the XMP is left out"},
      {"Photoshop 3.0", "the Photoshop and IPTC data is left out"},
      {"MPF", "the further pictures of the file are left out"},
  }};
  for (jpeg_saved_marker_ptr marker = jpeg.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (marker->marker == JPEG_COM) {
      extras.comments.emplace_back(data.substr(0, data.find_last_not_of('\0') + 1));
    } else if (data.starts_with(kExifPrefix) && extras.annotations.exif.empty()) {
      extras.annotations.exif = data.substr(kExifPrefix.size());
    } else if (data.starts_with(kXmpPrefix)) {
      extras.annotations.xmp = data.substr(kXmpPrefix.size());
    }
    for (const auto& [prefix, note] : kLeftOut) {
      if (data.starts_with(prefix) && std::ranges::count(extras.notes, note) == 0) {
        extras.notes.emplace_back(note);
      }
    }
  }
}

/// Names mislead, so this asks whether the profile moves any of a lattice of colours.
bool describes_srgb(const std::vector<uint8_t>& profile) {
  constexpr int kTolerance = 3;  // Of 255. Profiles of sRGB differ in their rounding.
  using Profile = std::unique_ptr<void, cmsBool (*)(cmsHPROFILE)>;
  const Profile given(cmsOpenProfileFromMem(profile.data(), profile.size()), cmsCloseProfile);
  const Profile srgb(cmsCreate_sRGBProfile(), cmsCloseProfile);
  if (!given || !srgb) return false;
  const std::unique_ptr<void, void (*)(cmsHTRANSFORM)> transform(
      cmsCreateTransform(given.get(), TYPE_RGB_8, srgb.get(), TYPE_RGB_8,
                         INTENT_RELATIVE_COLORIMETRIC, cmsFLAGS_NOOPTIMIZE),
      cmsDeleteTransform);
  if (!transform) return false;
  constexpr std::array<uint8_t, 3> kLevels = {48, 128, 224};
  for (size_t i = 0; i < 27; ++i) {
    const std::array color = {kLevels[i % 3], kLevels[i / 3 % 3], kLevels[i / 9]};
    std::array<uint8_t, 3> shown{};
    cmsDoTransform(transform.get(), color.data(), shown.data(), 1);
    const auto near = [](int a, int b) { return std::abs(a - b) <= kTolerance; };
    if (!std::ranges::equal(color, shown, near)) return false;
  }
  return true;
}

/// Whether the file's planes, marked as sYCC, would show as the file does.
bool planes_suit(const jpeg_decompress_struct& jpeg, const Shape& shape, Notes& notes) {
  if (jpeg.jpeg_color_space != JCS_YCbCr) return false;
  const jpeg_component_info& luma = jpeg.comp_info[0];
  for (const jpeg_component_info& chroma : std::span(jpeg.comp_info + 1, 2)) {
    if (luma.h_samp_factor % chroma.h_samp_factor != 0 ||
        luma.v_samp_factor % chroma.v_samp_factor != 0) {
      notes.push_back("the chroma samples do not cover whole pixels, so RGB is coded");
      return false;
    }
  }
  if (shape.icc_profile.empty() || describes_srgb(shape.icc_profile)) return true;
  notes.push_back(
      "the ICC profile is not sRGB, and JP2 has no profiles for YCbCr, so RGB is coded");
  return false;
}

Picture read_planes(jpeg_decompress_struct& jpeg, Shape shape, const Limits& limits,
                    Extras& extras) {
  constexpr size_t kCount = 3;
  shape.color_space = ColorSpace::ycc;
  shape.icc_profile.clear();               // sYCC says the same.
  std::array<JSAMPARRAY, kCount> bands{};  // libjpeg gives whole blocks, a row of MCUs at a time.
  for (size_t c = 0; c < kCount; ++c) {
    const jpeg_component_info& component = jpeg.comp_info[c];
    shape.channels[c].width = component.downsampled_width;
    shape.channels[c].height = component.downsampled_height;
    extras.subsampling.push_back({uint32_t(jpeg.max_h_samp_factor / component.h_samp_factor),
                                  uint32_t(jpeg.max_v_samp_factor / component.v_samp_factor)});
    bands[c] = jpeg.mem->alloc_sarray(reinterpret_cast<j_common_ptr>(&jpeg), JPOOL_IMAGE,
                                      component.width_in_blocks * DCTSIZE,
                                      component.v_samp_factor * DCTSIZE);
  }
  Picture picture = allocate(shape, limits, Layout::planar);
  jpeg.raw_data_out = TRUE;
  jpeg_start_decompress(&jpeg);
  for (uint32_t band = 0; jpeg.output_scanline < jpeg.output_height; ++band) {
    jpeg_read_raw_data(&jpeg, bands.data(), jpeg.max_v_samp_factor * DCTSIZE);
    for (size_t c = 0; c < kCount; ++c) {
      const Plane& plane = picture.view().planes[c];
      const uint32_t rows = jpeg.comp_info[c].v_samp_factor * DCTSIZE;
      for (uint32_t y = band * rows; y < std::min(plane.height, (band + 1) * rows); ++y) {
        std::memcpy(plane.at(0, y), bands[c][y % rows], plane.width);
      }
    }
  }
  return picture;
}

Picture read_pixels(jpeg_decompress_struct& jpeg, const Shape& shape, const Limits& limits) {
  Picture picture = allocate(shape, limits);
  jpeg_start_decompress(&jpeg);
  while (jpeg.output_scanline < jpeg.output_height) {
    auto* row = reinterpret_cast<JSAMPROW>(picture.view().planes[0].at(0, jpeg.output_scanline));
    jpeg_read_scanlines(&jpeg, &row, 1);
  }
  // Adobe's files store the absence of ink.
  if (jpeg.out_color_space == JCS_CMYK && jpeg.saw_Adobe_marker != 0) {
    for (std::byte& sample : picture.bytes()) sample = ~sample;
  }
  return picture;
}

}  // namespace

Picture read_jpeg(const Source& source, const ReadOptions& options, Extras& extras) {
  const Limits& limits = options.limits;
  require_memory(source.size(), "the JPEG file", limits);
  const std::string bytes = ByteStream(source).read_text(source.size());

  jpeg_error_mgr errors{};
  jpeg_decompress_struct jpeg{.err = jpeg_std_error(&errors), .client_data = &extras.notes};
  errors.error_exit = on_error;
  errors.emit_message = on_message;
  jpeg_create_decompress(&jpeg);
  const std::unique_ptr<jpeg_decompress_struct, void (*)(j_decompress_ptr)> destroyer(
      &jpeg, jpeg_destroy_decompress);
  jpeg.mem->max_memory_to_use = long(std::min<uint64_t>(limits.max_memory, LONG_MAX));
  jpeg_mem_src(&jpeg, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  for (const int marker : {kExifMarker, kIccMarker, kPhotoshopMarker, JPEG_COM}) {
    jpeg_save_markers(&jpeg, marker, UINT16_MAX);
  }
  jpeg_read_header(&jpeg, TRUE);
  read_markers(jpeg, extras);

  const Shape shape = shape_of(jpeg);
  Picture picture = options.jpeg_planes && planes_suit(jpeg, shape, extras.notes)
                        ? read_planes(jpeg, shape, limits, extras)
                        : read_pixels(jpeg, shape, limits);
  jpeg_finish_decompress(&jpeg);
  return picture;
}

}  // namespace wavelane::pictures
