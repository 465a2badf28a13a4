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

/// The strips or tiles, which lie end to end in the order of their numbers.
struct Blocks {
  bool tiled;
  Size size;          ///< In pixels.
  uint64_t row_size;  ///< Bytes in a row of one block.
  uint64_t across;
  uint64_t rows;  ///< Of the picture, with those that pad its last tiles.

  Blocks(const Shape& shape, const Storage& storage, std::optional<Size> tile)
      : tiled(tile.has_value()) {
    constexpr uint64_t kStripSize = uint64_t{256} << 10;
    const Channel& first = shape.channels[0];
    size.width = tile ? tile->width : first.width;
    row_size = storage.size(size.width, shape.channels.size());
    size.height =
        tile ? tile->height : std::clamp<uint64_t>(kStripSize / row_size, 1, first.height);
    across = (first.width - 1) / size.width + 1;
    rows = tile ? uint64_t{(first.height - 1) / size.height + 1} * size.height : first.height;
  }
};

/// All that comes before the samples.
template <class Offset>
std::string preamble(const TiffDirectory& description, const Blocks& blocks) {
  constexpr TIFFDataType kType = sizeof(Offset) == 8 ? TIFF_LONG8 : TIFF_LONG;
  const auto with_samples_at = [&](uint64_t offset) {
    TiffDirectory directory = description;
    if (blocks.tiled) directory.add_long(TIFFTAG_TILEWIDTH, blocks.size.width);
    directory.add_long(blocks.tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP,
                       blocks.size.height);
    for (uint64_t y = 0; y < blocks.rows; y += blocks.size.height) {
      const uint64_t size =
          std::min<uint64_t>(blocks.size.height, blocks.rows - y) * blocks.row_size;
      for (uint64_t x = 0; x < blocks.across; ++x, offset += size) {
        directory.add(blocks.tiled ? TIFFTAG_TILEOFFSETS : TIFFTAG_STRIPOFFSETS, kType,
                      Offset(offset));
        directory.add(blocks.tiled ? TIFFTAG_TILEBYTECOUNTS : TIFFTAG_STRIPBYTECOUNTS, kType,
                      Offset(size));
      }
    }
    return directory.serialize<Offset>();
  };
  // The offsets depend on the preamble's size, but its size does not depend on them.
  return with_samples_at(with_samples_at(0).size());
}

/// Gathers a row of tiles, with zeros beyond the picture.
class TileWriter final : public BandWriter {
 public:
  TileWriter(const Shape& shape, const Storage& storage, const Blocks& blocks, OutputFile& file)
      : shape_(shape),
        storage_(storage),
        blocks_(blocks),
        file_(file),
        tiles_(blocks.across * blocks.size.height * blocks.row_size) {}

  void write(const ImageView& band) override {
    RowPacker packer(shape_, band, storage_);
    for (uint32_t y = 0; y < packer.height(); ++y) add_row(packer.row(y));
  }

  void finish() override {
    const std::vector<std::byte> zeros(
        storage_.size(shape_.channels[0].width, shape_.channels.size()));
    while (filled_ != 0) add_row(zeros);
  }

 private:
  void add_row(std::span<const std::byte> row) {
    for (size_t x = 0; x < blocks_.across; ++x) {
      const std::span<const std::byte> rest = row.subspan(x * blocks_.row_size);
      std::copy_n(rest.data(), std::min<size_t>(rest.size(), blocks_.row_size),
                  &tiles_[(x * blocks_.size.height + filled_) * blocks_.row_size]);
    }
    filled_ = (filled_ + 1) % blocks_.size.height;
    if (filled_ == 0) file_.write(tiles_);
  }

  const Shape& shape_;
  Storage storage_;
  Blocks blocks_;
  OutputFile& file_;
  std::vector<std::byte> tiles_;
  size_t filled_ = 0;  ///< Rows.
};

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

StartedFile write_tiff(const Shape& shape, const Annotations& annotations,
                       const WriteOptions& options, OutputFile& file) {
  const Storage storage{
      .bits = container_bits(shape), .order = std::endian::native, .opaque = opaque_value(shape)};
  const Blocks blocks(shape, storage, options.tiff_tile);
  const uint64_t row_size = blocks.across * blocks.row_size;
  if (blocks.tiled) {
    require_memory(std::min(row_size, UINT64_MAX / blocks.size.height) * blocks.size.height,
                   "a row of TIFF tiles", options.limits);
  }
  const TiffDirectory description = describe(shape, annotations);
  const std::string classic = preamble<uint32_t>(description, blocks);
  const bool fits = classic.size() + blocks.rows * row_size <= UINT32_MAX;
  file.write(fits ? classic : preamble<uint64_t>(description, blocks));
  if (blocks.tiled) return std::make_unique<TileWriter>(shape, storage, blocks, file);
  return write_rows(shape, storage, file);
}

}  // namespace wavelane::pictures
