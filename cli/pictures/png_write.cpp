// Writes PNG, deflating bands of rows on several threads.
//
// libpng compresses on one thread, which takes longer than the decode before it. Here each band is
// deflated alone and ends on a byte boundary, so that the bands join into one zlib stream. They
// have a fixed size, so the file does not depend on the thread count.
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <future>
#include <thread>
#include <utility>

#include "pictures/channels.hpp"
#include "pictures/formats.hpp"
#include "pictures/rows.hpp"
#include "pictures/text.hpp"

namespace wavelane::pictures {
namespace {

constexpr uint32_t kLargestNumber = 0x7fffffff;
constexpr size_t kBandSize = size_t{256} << 10;
// With at most 8 bytes a pixel, a row of this width still fits a chunk and zlib's 32-bit counts.
constexpr uint32_t kGreatestWidth = uint32_t{1} << 27;

const Bytef* zlib_bytes(std::string_view bytes) {
  return reinterpret_cast<const Bytef*>(bytes.data());
}

std::string big_endian(uint32_t value) {
  return {char(value >> 24), char(value >> 16), char(value >> 8), char(value)};
}

std::string chunk(std::string_view type, std::string_view data) {
  std::string out = big_endian(data.size());
  out.append(type).append(data);
  out += big_endian(crc32(0, zlib_bytes(out) + 4, out.size() - 4));
  return out;
}

bool profile_suits(const Shape& shape) {
  constexpr size_t kSpaceAt = 16;  // In an ICC header.
  const std::string_view space = colors_of(shape).count == 1 ? "GRAY" : "RGB ";
  return shape.icc_profile.size() >= kSpaceAt + space.size() &&
         std::equal(space.begin(), space.end(), shape.icc_profile.begin() + kSpaceAt);
}

bool density_suits(const Density& density) {
  return std::min(density.x, density.y) >= 1 && std::max(density.x, density.y) <= kLargestNumber;
}

std::string header_chunk(const Shape& shape) {
  constexpr int kColor = 2;
  constexpr int kAlpha = 4;
  const size_t count = shape.channels.size();
  const int color_type = (count >= 3 ? kColor : 0) | (count % 2 == 0 ? kAlpha : 0);
  return chunk("IHDR",
               text(big_endian(shape.channels[0].width), big_endian(shape.channels[0].height),
                    char(container_bits(shape)), char(color_type), std::string(3, '\0')));
}

std::string profile_chunk(const Shape& shape) {
  if (!profile_suits(shape)) return {};
  const std::vector<uint8_t>& profile = shape.icc_profile;
  uLongf size = compressBound(profile.size());
  std::string packed(size, '\0');
  if (compress(reinterpret_cast<Bytef*>(packed.data()), &size, profile.data(), profile.size()) !=
      Z_OK) {
    throw std::bad_alloc();
  }
  return chunk("iCCP", text("ICC profile", '\0', '\0', packed.substr(0, size)));
}

std::string density_chunk(const Shape& shape) {
  constexpr char kMetre = 1;
  if (!shape.density || !density_suits(*shape.density)) return {};
  return chunk("pHYs", big_endian(std::lround(shape.density->x)) +
                           big_endian(std::lround(shape.density->y)) + kMetre);
}

std::string depth_chunk(const Shape& shape) {
  const int bits = container_bits(shape);
  const size_t colors = colors_of(shape).count;
  std::string depths;
  bool all_full = true;
  for (size_t c = 0; c < shape.channels.size(); ++c) {
    const Channel& channel = shape.channels[c];
    const int depth = c >= colors && is_alpha(channel.role) ? bits : channel.precision;
    all_full &= depth == bits;
    depths += text(c == 0 ? "" : " ", depth);
  }
  return all_full ? "" : chunk("tEXt", text(kPngDepthKeyword, '\0', depths));
}

std::string annotation_chunks(const Annotations& annotations) {
  // After its keyword, iTXt says that it is not compressed, and has no language or translation.
  const std::string xmp = text(kPngXmpKeyword, std::string(5, '\0'), annotations.xmp);
  return text(annotations.exif.empty() ? "" : chunk("eXIf", annotations.exif),
              annotations.xmp.empty() ? "" : chunk("iTXt", xmp));
}

/// All but the first of `rows` as their difference from the row above, the cheapest filter that
/// helps.
std::string filter_rows(std::span<const std::byte> rows, size_t size) {
  constexpr char kUpFilter = 2;
  const size_t count = rows.size() / size - 1;
  std::string filtered((size + 1) * count, kUpFilter);
  for (size_t y = 0; y < count; ++y) {
    std::ranges::transform(rows.subspan((y + 1) * size, size), rows.subspan(y * size, size),
                           &filtered[y * (size + 1) + 1],
                           [](std::byte a, std::byte b) { return char(int(a) - int(b)); });
  }
  return filtered;
}

/// Deflate blocks that end on a byte boundary, and end the stream only if `last`.
std::string deflate_band(std::string_view bytes, bool last) {
  constexpr int kNoHeader = -MAX_WBITS;
  constexpr int kMemoryLevel = 8;
  constexpr size_t kFlushSize = 16;
  z_stream stream{};
  // On filtered rows, a search for runs alone is quicker than level 1 and packs about as well.
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kNoHeader, kMemoryLevel, Z_RLE) != Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, int (*)(z_stream*)> ender(&stream, deflateEnd);
  std::string packed(deflateBound(&stream, bytes.size()) + kFlushSize, '\0');
  stream.next_in = zlib_bytes(bytes);
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  deflate(&stream, last ? Z_FINISH : Z_SYNC_FLUSH);
  if (stream.avail_out == 0) fail(ErrorKind::io, "zlib passed its own bound");
  packed.resize(stream.total_out);
  return packed;
}

struct Band {
  std::string chunk;
  uLong checksum;  ///< Adler-32 of the filtered rows.
  size_t size;     ///< Of the filtered rows.
};

Band make_band(const std::vector<std::byte>& rows, size_t row_size, bool first, bool last) {
  constexpr std::string_view kZlibHeader = "\x78\x01";
  const std::string filtered = filter_rows(rows, row_size);
  std::string packed = deflate_band(filtered, last);
  if (first) packed.insert(0, kZlibHeader);
  return {chunk("IDAT", packed), adler32(1, zlib_bytes(filtered), filtered.size()),
          filtered.size()};
}

class PngWriter final : public BandWriter {
 public:
  PngWriter(const Shape& shape, size_t threads, OutputFile& file)
      : shape_(shape),
        storage_{.bits = container_bits(shape),
                 .opaque = all_ones(container_bits(shape)),
                 .straight_alpha = true},
        row_size_(storage_.size(shape.channels[0].width, shape.channels.size())),
        band_height_(std::max<size_t>(1, kBandSize / row_size_)),
        threads_(threads),
        file_(file),
        rows_(row_size_) {}

  void write(const ImageView& band) override {
    RowPacker packer(shape_, band, storage_);
    for (uint32_t y = 0; y < packer.height(); ++y) {
      const std::span<const std::byte> row = packer.row(y);
      rows_.reserve((band_height_ + 1) * row_size_);
      rows_.insert(rows_.end(), row.begin(), row.end());
      const bool last = ++taken_ == shape_.channels[0].height;
      if (!last && taken_ % band_height_ != 0) continue;
      const bool first = taken_ <= band_height_;
      const bool alone = threads_ == 1 || (first && last);
      bands_.push_back(std::async(alone ? std::launch::deferred : std::launch::async, make_band,
                                  std::exchange(rows_, {row.begin(), row.end()}), row_size_, first,
                                  last));
      if (bands_.size() == threads_) write_oldest();
    }
  }

  void finish() override {
    while (!bands_.empty()) write_oldest();
    file_.write(chunk("IDAT", big_endian(checksum_)) + chunk("IEND", ""));
  }

 private:
  void write_oldest() {
    const Band band = bands_.front().get();
    bands_.pop_front();
    file_.write(band.chunk);
    checksum_ = adler32_combine(checksum_, band.checksum, z_off_t(band.size));
  }

  const Shape& shape_;
  Storage storage_;
  size_t row_size_;
  size_t band_height_;
  size_t threads_;
  OutputFile& file_;
  std::vector<std::byte> rows_;  ///< Of the next band so far, after the row above it.
  uint32_t taken_ = 0;
  std::deque<std::future<Band>> bands_;
  uLong checksum_ = 1;
};

}  // namespace

void check_png(const Shape& shape, const Annotations& annotations, Notes& notes) {
  require_like_sizes(shape, "PNG");
  require_unsigned_16_bits(shape, "PNG");
  require_gray_or_rgb(shape, "PNG");
  const Channel& last = shape.channels.back();
  const size_t count = shape.channels.size();
  const size_t extras = count - colors_of(shape).count;
  if (extras > 1 || (extras == 1 && last.role == Role::color)) {
    fail(ErrorKind::unsupported, "PNG holds grey or RGB with one alpha, not these ", count,
         " channels; write .tif, or pick channels with --components");
  }
  if (last.width > kGreatestWidth || last.height > kLargestNumber) {
    fail(ErrorKind::unsupported, "the picture is too large for PNG; write .tif");
  }
  if (extras == 1 && !is_alpha(last.role)) {
    notes.push_back(text("channel ", count - 1, " is not declared as alpha, but PNG has no other ",
                         "place for it; .tif has"));
  }
  if (!shape.icc_profile.empty() && !profile_suits(shape)) {
    notes.push_back("the ICC profile is for another colour space, so PNG has no place for it");
  }
  if (shape.density && !density_suits(*shape.density)) {
    notes.push_back("the resolution is outside the range of PNG, and is left out");
  }
  if (!annotations.georeference.empty()) {
    notes.push_back("PNG has no place for the georeferencing; .tif has");
  }
}

StartedFile write_png(const Shape& shape, const Annotations& annotations, int threads,
                      OutputFile& file) {
  file.write(text(kPngSignature, header_chunk(shape), profile_chunk(shape), density_chunk(shape),
                  depth_chunk(shape), annotation_chunks(annotations)));
  const size_t cores = std::max(1U, std::thread::hardware_concurrency());
  return std::make_unique<PngWriter>(shape, threads > 0 ? std::min<size_t>(threads, cores) : cores,
                                     file);
}

}  // namespace wavelane::pictures
