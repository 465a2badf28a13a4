// Reads TIFF: strips or tiles, interleaved or planar, with integer samples of any width.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "pictures/byte_stream.hpp"
#include "pictures/channels.hpp"
#include "pictures/formats.hpp"
#include "pictures/georeference.hpp"
#include "pictures/rows.hpp"
#include "pictures/text.hpp"
#include "pictures/tiff_file.hpp"

namespace wavelane::pictures {
namespace {

/// How the file stores its samples.
struct Stored {
  Channel channel;
  uint16_t count = 1;  ///< Samples in a pixel.
  uint16_t photometric = PHOTOMETRIC_MINISBLACK;
};

/// Has libjpeg give RGB where it can.
uint16_t settle_ycc(const TiffFile& file) {
  if (file.field<uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG &&
      file.field<uint16_t>(TIFFTAG_PLANARCONFIG) != PLANARCONFIG_SEPARATE) {
    TIFFSetField(file.handle(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    return PHOTOMETRIC_RGB;
  }
  return PHOTOMETRIC_YCBCR;
}

/// Whether the tags give each pixel its own chroma, with sYCC's matrix and full range.
bool is_plain_sycc(const TiffFile& file, int bits) {
  const auto holds = [&](uint32_t tag, std::initializer_list<double> expected) {
    const std::optional<const float*> values = file.field<const float*>(tag);
    return !values || std::equal(expected.begin(), expected.end(), *values,
                                 [](double a, double b) { return std::abs(a - b) < 1e-3; });
  };
  uint16_t across = 0;
  uint16_t down = 0;
  TIFFGetFieldDefaulted(file.handle(), TIFFTAG_YCBCRSUBSAMPLING, &across, &down);
  const auto top = double(all_ones(bits));
  const double half = (top + 1) / 2;
  return across == 1 && down == 1 && holds(TIFFTAG_YCBCRCOEFFICIENTS, {0.299, 0.587, 0.114}) &&
         holds(TIFFTAG_REFERENCEBLACKWHITE, {0, top, half, top, half, top});
}

Stored read_stored(const TiffFile& file) {
  const uint16_t format = file.field<uint16_t>(TIFFTAG_SAMPLEFORMAT).value_or(SAMPLEFORMAT_UINT);
  if (format != SAMPLEFORMAT_UINT && format != SAMPLEFORMAT_INT && format != SAMPLEFORMAT_VOID) {
    fail(ErrorKind::unsupported, "the TIFF samples are not integers");
  }
  const uint16_t photometric =
      file.field<uint16_t>(TIFFTAG_PHOTOMETRIC).value_or(PHOTOMETRIC_MINISBLACK);
  return {.channel = {.width = file.field<uint32_t>(TIFFTAG_IMAGEWIDTH).value_or(0),
                      .height = file.field<uint32_t>(TIFFTAG_IMAGELENGTH).value_or(0),
                      .precision = file.field<uint16_t>(TIFFTAG_BITSPERSAMPLE).value_or(1),
                      .is_signed = format == SAMPLEFORMAT_INT},
          .count = file.field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL).value_or(1),
          .photometric = photometric == PHOTOMETRIC_YCBCR ? settle_ycc(file) : photometric};
}

ColorSpace space_of(uint16_t photometric) {
  switch (photometric) {
    case PHOTOMETRIC_MINISWHITE:
    case PHOTOMETRIC_MINISBLACK: return ColorSpace::gray;
    case PHOTOMETRIC_RGB: return ColorSpace::rgb;
    case PHOTOMETRIC_YCBCR: return ColorSpace::ycc;
    case PHOTOMETRIC_SEPARATED: return ColorSpace::cmyk;
    case PHOTOMETRIC_CIELAB:
    case PHOTOMETRIC_ICCLAB:
    case PHOTOMETRIC_ITULAB: return ColorSpace::lab;
    default: return ColorSpace::unknown;
  }
}

LabRanges lab_ranges(const TiffFile& file, const Stored& stored, const Shape& shape) {
  const int bits = stored.channel.precision;
  const auto half = uint32_t(all_ones(bits) / 2 + 1);
  if (stored.photometric != PHOTOMETRIC_ITULAB) {
    const uint32_t range = bits == 8 ? 255 : 256;
    return {{100, range, range}, {0, half, half}, kIccLab.illuminant};
  }
  // Versions of libtiff that do not know the tag give it with another type of count.
  const TIFFField* const known = TIFFFindField(file.handle(), TIFFTAG_DECODE, TIFF_SRATIONAL);
  const bool readable = known != nullptr && TIFFFieldReadCount(known) == TIFF_VARIABLE;
  const auto ends =
      readable ? file.array<float, uint16_t>(TIFFTAG_DECODE) : std::span<const float>();
  LabRanges lab{{100, 170, 200}, {0, half, half / 2 + half / 4}, kIccLab.illuminant};  // T.42.
  for (size_t c = 0; c < 3 && 2 * c + 1 < ends.size(); ++c) {
    const double step = (ends[2 * c + 1] - ends[2 * c]) / double(all_ones(bits));
    lab.range[c] = std::lround(step * double(all_ones(shape.channels[c].precision)));
    lab.offset[c] = std::lround(-ends[2 * c] / step);
  }
  return lab;
}

void read_metadata(const TiffFile& file, Shape& shape) {
  const auto profile = file.array<uint8_t, uint32_t>(TIFFTAG_ICCPROFILE);
  shape.icc_profile.assign(profile.begin(), profile.end());
  const uint16_t unit = file.field<uint16_t>(TIFFTAG_RESOLUTIONUNIT).value_or(RESUNIT_INCH);
  const double units = unit == RESUNIT_INCH ? kInchesInMetre : kCentimetresInMetre;
  const Density density{file.field<float>(TIFFTAG_XRESOLUTION).value_or(0) * units,
                        file.field<float>(TIFFTAG_YRESOLUTION).value_or(0) * units};
  if (unit != RESUNIT_NONE && density.x > 0 && density.y > 0) shape.density = density;
}

void read_annotations(const TiffFile& file, const Source& source, const Limits& limits,
                      Extras& extras) {
  constexpr std::array<std::pair<uint16_t, std::string_view>, 6> kLeftOut = {{
      {TIFFTAG_IMAGEDESCRIPTION, "description"},
      {TIFFTAG_EXIFIFD, "camera data"},
      {TIFFTAG_GPSIFD, "GPS data"},
      {TIFFTAG_RICHTIFFIPTC, "IPTC data"},
      {42112, "GDAL metadata"},
      {50844, "RPC model"},
  }};
  const auto read = [&](std::span<const uint16_t> tags) {
    return TiffDirectory::read(source, tags, limits, TIFFCurrentDirOffset(file.handle()));
  };
  const auto read_one = [&](uint16_t tag) { return std::string(read({&tag, 1}).bytes(tag)); };
  extras.annotations.xmp = read_one(TIFFTAG_XMLPACKET);
  TiffDirectory placement = read(kGeoTags);
  if (!placement.empty() && file.field<uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_PALETTE) {
    placement.remove(kNoDataTag);
    extras.notes.push_back("the palette becomes RGB, so its indices and no-data value are lost");
  }
  extras.annotations.georeference = to_geojp2(placement);
  TiffDirectory described = read(kDescriptiveTags);
  if (file.field<uint16_t>(TIFFTAG_ORIENTATION) == ORIENTATION_TOPLEFT) {
    described.remove(TIFFTAG_ORIENTATION);
  }
  if (!described.empty()) extras.annotations.exif = described.serialize<uint32_t>();

  std::string lost;
  for (const auto& [tag, what] : kLeftOut) {
    const std::string value = read_one(tag);
    // tifffile describes every picture by its shape.
    if (value.empty() || value.starts_with("{\"shape\"")) continue;
    lost += text(lost.empty() ? "" : ", ", what);
  }
  if (!lost.empty()) extras.notes.push_back(text("these TIFF tags are left out: ", lost));
}

/// Narrows the channels whose highest value, by the tags, is that of a smaller depth.
void read_depths(const TiffFile& file, Shape& shape) {
  TIFFSetField(file.handle(), TIFFTAG_PERSAMPLE, PERSAMPLE_MULTI);
  const std::optional<const double*> each = file.field<const double*>(TIFFTAG_SMAXSAMPLEVALUE);
  const uint16_t all = file.field<uint16_t>(TIFFTAG_MAXSAMPLEVALUE).value_or(0);
  for (size_t c = 0; c < shape.channels.size(); ++c) {
    Channel& channel = shape.channels[c];
    const double highest = each ? (*each)[c] : all;
    for (Channel narrow = channel; narrow.precision > 0; --narrow.precision) {
      if (highest > 0 && highest == double(highest_value(narrow))) channel = narrow;
    }
  }
}

Shape shape_of(const TiffFile& file, const Stored& stored, bool trust_depths) {
  Shape shape = uniform_shape(stored.channel, stored.count, space_of(stored.photometric));
  const auto extras = file.array<uint16_t, uint16_t>(TIFFTAG_EXTRASAMPLES);
  for (size_t i = 0; i < extras.size() && extras.size() <= stored.count; ++i) {
    Channel& channel = shape.channels[stored.count - extras.size() + i];
    if (extras[i] == EXTRASAMPLE_UNASSALPHA) channel.role = Role::alpha;
    if (extras[i] == EXTRASAMPLE_ASSOCALPHA) channel.role = Role::premultiplied_alpha;
  }
  if (trust_depths) read_depths(file, shape);
  if (shape.color_space == ColorSpace::lab) shape.lab = lab_ranges(file, stored, shape);
  read_metadata(file, shape);
  return shape;
}

/// Sample `index` of a row. libtiff puts samples of 16, 24, 32 and 64 bits in the machine's byte
/// order, and leaves the other widths packed from the top bit.
uint64_t sample_at(const uint8_t* row, size_t index, int bits) {
  uint64_t value = 0;
  if (std::endian::native == std::endian::little && (bits == 64 || (bits <= 32 && bits % 8 == 0))) {
    std::memcpy(&value, row + index * (bits / 8), bits / 8);
    return value;
  }
  for (size_t bit = index * bits; bit < (index + 1) * bits; ++bit) {
    value = value << 1 | (row[bit / 8] >> (7 - bit % 8) & 1);
  }
  return value;
}

/// The bits to flip so that white is high and CIELab's a* and b* are unsigned.
uint64_t flip_mask(const Stored& stored, size_t channel) {
  const uint64_t ones = all_ones(stored.channel.precision);
  if (stored.photometric == PHOTOMETRIC_MINISWHITE && channel == 0) return ones;
  if (stored.photometric == PHOTOMETRIC_CIELAB && (channel == 1 || channel == 2))
    return ones / 2 + 1;
  return 0;
}

/// Stores one channel of a block's rows, whose pixels have `step` samples, from sample `first`.
void unpack(std::span<const uint8_t> block, size_t row_size, size_t first, size_t step,
            const Channel& stored, uint64_t flip, const Plane& part) {
  const int spare = 64 - stored.precision;
  visit(part.type, [&]<class T>(T) {
    for (uint32_t y = 0; y < part.height; ++y) {
      for (uint32_t x = 0; x < part.width; ++x) {
        uint64_t value = sample_at(&block[y * row_size], first + x * step, stored.precision) ^ flip;
        if (stored.is_signed) value = int64_t(value << spare) >> spare;
        *reinterpret_cast<T*>(part.at(x, y)) = T(value);
      }
    }
  });
}

/// Whether libtiff gives samples just as a picture holds them.
bool needs_no_unpacking(const Stored& stored, const Shape& shape) {
  return stored.channel.precision == bits_in(shape.sample_type) && flip_mask(stored, 0) == 0 &&
         flip_mask(stored, 1) == 0;
}

Picture read_samples(const TiffFile& file, const Stored& stored, const Shape& shape,
                     const Limits& limits) {
  const uint32_t width = stored.channel.width;
  const uint32_t height = stored.channel.height;
  const bool tiled = TIFFIsTiled(file.handle()) != 0;
  const bool planar = file.field<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  const uint64_t block_width = tiled ? file.field<uint32_t>(TIFFTAG_TILEWIDTH).value_or(0) : width;
  const uint64_t block_height =
      file.field<uint32_t>(tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP).value_or(height);
  if (block_width == 0 || block_height == 0) fail(ErrorKind::invalid, "the TIFF tiles are empty");
  const size_t step = planar ? 1 : stored.count;
  const uint64_t row_size = (block_width * step * stored.channel.precision + 7) / 8;
  const uint64_t block_rows = std::min<uint64_t>(block_height, height);
  const bool as_stored = needs_no_unpacking(stored, shape);

  Picture picture = allocate(shape, limits, planar ? Layout::planar : Layout::interleaved);
  require_memory(std::min(row_size, UINT64_MAX / block_rows) * block_rows, "a TIFF tile", limits);
  std::vector<uint8_t> block;
  for (size_t first = 0; first < stored.count; first += step) {
    for (uint64_t y = 0; y < height; y += block_height) {
      for (uint64_t x = 0; x < width; x += block_width) {
        const auto part = [&](size_t channel) {
          Plane plane = picture.view().planes[channel];
          plane.data = plane.at(x, y);
          plane.width = std::min(block_width, width - x);
          plane.height = std::min(block_height, height - y);
          return plane;
        };
        const Plane lead = part(first);
        if (as_stored && block_width == width) {
          file.read_block(x, y, first, {static_cast<uint8_t*>(lead.data), lead.height * row_size});
          continue;
        }
        block.resize(lead.height * row_size);
        file.read_block(x, y, first, block);
        for (uint32_t row = 0; as_stored && row < lead.height; ++row) {
          std::memcpy(lead.at(0, row), &block[row * row_size], lead.width * lead.sample_stride);
        }
        for (size_t c = first; !as_stored && c < first + step; ++c) {
          unpack(block, row_size, c - first, step, stored.channel, flip_mask(stored, c), part(c));
        }
      }
    }
  }
  return picture;
}

Picture read_palette_picture(const TiffFile& file, const Stored& stored, const Limits& limits) {
  std::array<const uint16_t*, 3> map{};
  if (stored.count != 1 || stored.channel.is_signed || stored.channel.precision > 16 ||
      TIFFGetField(file.handle(), TIFFTAG_COLORMAP, &map[0], &map[1], &map[2]) == 0) {
    fail(ErrorKind::unsupported, "a TIFF palette needs one unsigned channel and a colour map");
  }
  const auto all_colors = [&](auto test) {
    return std::ranges::all_of(map, [&](const uint16_t* colors) {
      return std::all_of(colors, colors + (1 << stored.channel.precision), test);
    });
  };
  // The map has 16 bits, but nearly always holds 8-bit colours, times 256, 257 or, of old, 1.
  const bool scaled = all_colors([](int color) { return color % 256 == 0 || color % 257 == 0; });
  const bool narrow = scaled || all_colors([](int color) { return color < 256; });
  const Picture indices = read_samples(file, stored, shape_of(file, stored, false), limits);
  Shape shape = uniform_shape({stored.channel.width, stored.channel.height, narrow ? 8 : 16},
                              map.size(), ColorSpace::rgb);
  read_metadata(file, shape);
  Picture picture = allocate(shape, limits);
  std::vector<uint16_t> row;
  visit(shape.sample_type, [&]<class T>(T) {
    T* out = reinterpret_cast<T*>(picture.bytes().data());
    for (uint32_t y = 0; y < stored.channel.height; ++y) {
      load_row(indices.view().planes[0], y, row);
      for (const uint16_t index : row) {
        for (const uint16_t* colors : map) *out++ = T(colors[index] >> (scaled ? 8 : 0));
      }
    }
  });
  return picture;
}

Picture read_ycc_as_rgb(const TiffFile& file, const Stored& stored, const Limits& limits) {
  if (stored.count != 3 || stored.channel.precision != 8 || stored.channel.is_signed) {
    fail(ErrorKind::unsupported,
         "YCbCr in TIFF that is subsampled or is not sYCC must have three unsigned 8-bit channels");
  }
  Shape shape = uniform_shape(stored.channel, 3, ColorSpace::rgb);
  read_metadata(file, shape);
  Picture picture = allocate(shape, limits);
  require_memory(picture.bytes().size() / 3 * 7, "converting the TIFF's colours", limits);
  std::byte* out = picture.bytes().data();
  for (const uint32_t pixel : file.read_rgba(stored.channel.width, stored.channel.height)) {
    for (const int shift : {0, 8, 16}) *out++ = std::byte(pixel >> shift);
  }
  return picture;
}

}  // namespace

Picture read_tiff(const Source& source, const ReadOptions& options, Extras& extras) {
  const Limits& limits = options.limits;
  const TiffFile file(source);
  if (options.page) {
    file.turn_to(*options.page);
  } else if (TIFFLastDirectory(file.handle()) == 0) {
    extras.notes.push_back(
        text("the file has further pages, overviews or masks, and only the first is ",
             "read; --page picks another"));
  }
  read_annotations(file, source, limits, extras);
  const Stored stored = read_stored(file);
  if (stored.photometric == PHOTOMETRIC_PALETTE) return read_palette_picture(file, stored, limits);
  if (stored.photometric == PHOTOMETRIC_YCBCR && !is_plain_sycc(file, stored.channel.precision)) {
    extras.notes.push_back("the YCbCr is subsampled or is not sYCC, and is converted to RGB");
    return read_ycc_as_rgb(file, stored, limits);
  }
  // The tags that record a depth are mere statistics to other writers, and are often stale.
  if (Picture picture = read_samples(file, stored, shape_of(file, stored, true), limits);
      samples_fit(picture)) {
    return picture;
  }
  return read_samples(file, stored, shape_of(file, stored, false), limits);
}

}  // namespace wavelane::pictures
