// Writes uncompressed TIFF in the machine's byte order: the header, one directory, then the rows.
//
// libtiff seeks back to finish a file, so it could reach a pipe only through a copy of the picture.
// With no compression every offset is known beforehand, and the file streams.
#include <tiff.h>

#include <algorithm>
#include <array>

#include "pictures/channels.hpp"
#include "pictures/formats.hpp"
#include "pictures/georeference.hpp"
#include "pictures/rows.hpp"
#include "pictures/tiff_directory.hpp"

namespace wavelane::pictures {
namespace {

uint64_t opaque_value(const Shape& shape) {
  return highest_value(
      {.precision = container_bits(shape), .is_signed = is_signed(shape.sample_type)});
}

/// The channels as the file holds them: alpha fills its container.
std::vector<Channel> stored_channels(const Shape& shape) {
  std::vector<Channel> channels = shape.channels;
  for (Channel& extra : std::span(channels).subspan(colors_of(shape).count)) {
    if (is_alpha(extra.role) && !extra.is_signed) {
      extra.precision = int(std::bit_width(opaque_value(shape)));
    }
  }
  return channels;
}

void add_depths(const Shape& shape, TiffDirectory& directory) {
  const std::vector<Channel> channels = stored_channels(shape);
  const int bits = container_bits(shape);
  const bool with_sign = is_signed(shape.sample_type);
  for (size_t c = 0; c < channels.size(); ++c) {
    directory.add_short(TIFFTAG_BITSPERSAMPLE, bits);
    directory.add_short(TIFFTAG_SAMPLEFORMAT, with_sign ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT);
  }
  if (std::ranges::min(channels, {}, &Channel::precision).precision == bits) return;

  // libtiff refuses a MaxSampleValue that differs by channel, and it has 16 bits and no sign.
  // SMinSampleValue and SMaxSampleValue have none of those bounds, but fewer readers.
  const int deepest = greatest_precision(std::span(channels).first(colors_of(shape).count));
  const bool short_fits = !with_sign && deepest <= 16;
  const bool short_suffices =
      short_fits && std::ranges::all_of(channels, [&](const Channel& channel) {
        return channel.precision == deepest;
      });
  for (const Channel& channel : channels) {
    if (short_fits) directory.add_short(TIFFTAG_MAXSAMPLEVALUE, all_ones(deepest));
    if (short_suffices) continue;
    directory.add(TIFFTAG_SMINSAMPLEVALUE, TIFF_DOUBLE, double(lowest_value(channel)));
    directory.add(TIFFTAG_SMAXSAMPLEVALUE, TIFF_DOUBLE, double(highest_value(channel)));
  }
}

void add_lab(const Shape& shape, TiffDirectory& directory) {
  const auto colors = std::span(shape.channels).first(3);
  const LabRanges& lab = shape.lab;
  if (shape.sample_type == SampleType::u8 && lab.range == kIccLab.range &&
      lab.offset == kIccLab.offset &&
      std::ranges::min(colors, {}, &Channel::precision).precision == 8) {
    return directory.add_short(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_ICCLAB);
  }
  directory.add_short(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_ITULAB);
  // Decode gives the values of the lowest and highest samples that the container holds (RFC 3949).
  for (size_t c = 0; c < colors.size(); ++c) {
    const double step = lab.range[c] / double(all_ones(colors[c].precision));
    for (const double sample : {0.0, double(all_ones(container_bits(shape)))}) {
      directory.add_rational(TIFFTAG_DECODE, TIFF_SRATIONAL, (sample - lab.offset[c]) * step);
    }
  }
}

void add_ycc(const Shape& shape, TiffDirectory& directory) {
  directory.add_short(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_YCBCR);
  directory.add_short(TIFFTAG_YCBCRSUBSAMPLING, 1);
  directory.add_short(TIFFTAG_YCBCRSUBSAMPLING, 1);
  for (size_t c = 0; c < 3; ++c) {
    const Channel& channel = shape.channels[c];
    const double highest = double(highest_value(channel));
    const double middle = channel.is_signed ? 0 : (highest + 1) / 2;
    directory.add_rational(TIFFTAG_REFERENCEBLACKWHITE, TIFF_RATIONAL, c == 0 ? 0 : middle);
    directory.add_rational(TIFFTAG_REFERENCEBLACKWHITE, TIFF_RATIONAL, highest);
  }
}

void add_colors(const Shape& shape, TiffDirectory& directory) {
  const Colors colors = colors_of(shape);
  switch (colors.space) {
    case ColorSpace::lab: add_lab(shape, directory); break;
    case ColorSpace::ycc: add_ycc(shape, directory); break;
    case ColorSpace::rgb: directory.add_short(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_RGB); break;
    case ColorSpace::cmyk: directory.add_short(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_SEPARATED); break;
    default: directory.add_short(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK); break;
  }
  for (const Channel& extra : std::span(shape.channels).subspan(colors.count)) {
    directory.add_short(TIFFTAG_EXTRASAMPLES, extra.role == Role::alpha ? EXTRASAMPLE_UNASSALPHA
                                              : is_alpha(extra.role)    ? EXTRASAMPLE_ASSOCALPHA
                                                                        : EXTRASAMPLE_UNSPECIFIED);
  }
  for (const uint8_t byte : shape.icc_profile)
    directory.add(TIFFTAG_ICCPROFILE, TIFF_UNDEFINED, byte);
}

TiffDirectory describe(const Shape& shape, const Annotations& annotations) {
  TiffDirectory directory = TiffDirectory::read(annotations.exif, kDescriptiveTags);
  directory.merge(TiffDirectory::read(annotations.georeference, kGeoTags));
  directory.add_bytes(TIFFTAG_XMLPACKET, TIFF_BYTE, annotations.xmp);
  directory.add_long(TIFFTAG_IMAGEWIDTH, shape.channels[0].width);
  directory.add_long(TIFFTAG_IMAGELENGTH, shape.channels[0].height);
  directory.add_short(TIFFTAG_SAMPLESPERPIXEL, shape.channels.size());
  directory.add_short(TIFFTAG_COMPRESSION, COMPRESSION_NONE);
  directory.add_short(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  add_depths(shape, directory);
  add_colors(shape, directory);
  const Density density = shape.density.value_or(Density{kInchesInMetre, kInchesInMetre});
  directory.add_rational(TIFFTAG_XRESOLUTION, TIFF_RATIONAL, density.x / kInchesInMetre);
  directory.add_rational(TIFFTAG_YRESOLUTION, TIFF_RATIONAL, density.y / kInchesInMetre);
  directory.add_short(TIFFTAG_RESOLUTIONUNIT, shape.density ? RESUNIT_INCH : RESUNIT_NONE);
  return directory;
}

/// All that comes before the rows.
template <class Offset>
std::string preamble(const TiffDirectory& description, const RowPacker& rows) {
  constexpr uint64_t kStripSize = uint64_t{256} << 10;
  constexpr TIFFDataType kType = sizeof(Offset) == 8 ? TIFF_LONG8 : TIFF_LONG;
  const uint64_t row_size = rows.row_size();
  const uint64_t strip_rows = std::clamp<uint64_t>(kStripSize / row_size, 1, rows.height());
  const auto with_rows_at = [&](uint64_t start) {
    TiffDirectory directory = description;
    directory.add_long(TIFFTAG_ROWSPERSTRIP, strip_rows);
    for (uint64_t y = 0; y < rows.height(); y += strip_rows) {
      directory.add(TIFFTAG_STRIPOFFSETS, kType, Offset(start + y * row_size));
      directory.add(TIFFTAG_STRIPBYTECOUNTS, kType,
                    Offset(std::min(strip_rows, rows.height() - y) * row_size));
    }
    return directory.serialize<Offset>();
  };
  // The offsets depend on the preamble's size, but its size does not depend on them.
  return with_rows_at(with_rows_at(0).size());
}

}  // namespace

void check_tiff(const Shape& shape, const Annotations& annotations, Notes& notes) {
  require_like_sizes(shape, "TIFF");
  if (colors_of(shape).space == ColorSpace::lab && shape.lab.illuminant != kIccLab.illuminant) {
    notes.push_back("the CIELab illuminant is not D50, which readers of the TIFF will assume");
  }
  constexpr std::array<uint16_t, 2> kNested = {TIFFTAG_EXIFIFD, TIFFTAG_GPSIFD};
  if (!TiffDirectory::read(annotations.exif, kNested).empty()) {
    notes.push_back("the camera and GPS parts of the Exif data are left out; .png keeps them");
  }
}

void write_tiff(const Picture& picture, const Annotations& annotations, OutputFile& file) {
  const Shape& shape = picture.shape();
  const Storage storage{
      .bits = container_bits(shape), .order = std::endian::native, .opaque = opaque_value(shape)};
  const RowPacker rows(picture, storage);
  const TiffDirectory description = describe(shape, annotations);
  const std::string classic = preamble<uint32_t>(description, rows);
  const bool fits = classic.size() + uint64_t{rows.height()} * rows.row_size() <= UINT32_MAX;
  file.write(fits ? classic : preamble<uint64_t>(description, rows));
  write_rows(picture, storage, file);
}

}  // namespace wavelane::pictures
