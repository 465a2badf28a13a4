// Recognises a picture by its first bytes, and hands it to the reader of that format.
#include <algorithm>
#include <array>

#include "pictures/byte_stream.hpp"
#include "pictures/formats.hpp"
#include "pictures/pictures.hpp"
#include "pictures/text.hpp"

namespace wavelane::pictures {
namespace {

using namespace std::string_view_literals;

struct Reader {
  std::string_view signature;
  Picture (*read)(const Source&, const Limits&);
};

constexpr std::array<Reader, 15> kReaders = {{
    {kPngSignature, read_png},
    {kNpySignature, read_npy},
    {"\xff\xd8\xff", read_jpeg},
    {"II*\0"sv, read_tiff},
    {"MM\0*"sv, read_tiff},
    {"II+\0"sv, read_tiff},
    {"MM\0+"sv, read_tiff},
    {"PG", read_pgx},
    {"P1", read_pnm},
    {"P2", read_pnm},
    {"P3", read_pnm},
    {"P4", read_pnm},
    {"P5", read_pnm},
    {"P6", read_pnm},
    {"P7", read_pnm},
}};

std::string first_bytes(const Source& source) {
  constexpr uint64_t kLongestSignature = 12;
  return ByteStream(source).read_text(std::min(kLongestSignature, source.size()));
}

bool names_pgx_set(const std::filesystem::path& path) {
  return format_named(path.extension().string()) == FileFormat::pgx && !file_id(path) &&
         file_id(pgx_file(path, 0));
}

}  // namespace

bool holds_jpeg2000(const Source& source) {
  const std::string start = first_bytes(source);
  return is_jpeg2000({reinterpret_cast<const uint8_t*>(start.data()), start.size()});
}

Image open_image(const std::filesystem::path& path, const Limits& limits) {
  return Image::open(open_input(path, limits), limits);
}

Picture read_picture(const std::filesystem::path& path) { return read_picture(path, {}); }

Picture read_picture(const std::filesystem::path& path, const DecodeOptions& options) {
  if (names_pgx_set(path)) return read_pgx_set(path, options.limits);
  const std::shared_ptr<const Source> source = open_input(path, options.limits);
  if (source->size() == 0) fail(ErrorKind::truncated, "the file is empty");
  if (holds_jpeg2000(*source)) return decode(Image::open(source, options.limits), options);
  const std::string start = first_bytes(*source);
  for (const Reader& reader : kReaders) {
    if (start.starts_with(reader.signature)) return reader.read(*source, options.limits);
  }
  fail(ErrorKind::invalid, "the file is not JPEG 2000, PNG, TIFF, JPEG, PNM, PAM, PGX or NPY");
}

}  // namespace wavelane::pictures
