// Chooses the check and the writer of a format, and commits its files together.
#include <algorithm>
#include <array>
#include <deque>

#include "pictures/channels.hpp"
#include "pictures/formats.hpp"
#include "pictures/pictures.hpp"
#include "pictures/text.hpp"

namespace wavelane::pictures {
namespace {

namespace fs = std::filesystem;

constexpr std::array<std::pair<std::string_view, FileFormat>, 10> kExtensions = {{
    {"png", FileFormat::png},
    {"tif", FileFormat::tiff},
    {"tiff", FileFormat::tiff},
    {"pgm", FileFormat::pgm},
    {"ppm", FileFormat::pnm},  // Every reader of PPM takes PGM too.
    {"pnm", FileFormat::pnm},
    {"pam", FileFormat::pam},
    {"pgx", FileFormat::pgx},
    {"npy", FileFormat::npy},
    {"raw", FileFormat::raw},
}};

/// Each holds a descriptor, of which a process may have few.
constexpr size_t kMostUnnamedFiles = 64;

bool is_empty(const Channel& channel) { return channel.width == 0 || channel.height == 0; }

void note_lost_metadata(const Shape& shape, const Annotations& annotations, Notes& notes) {
  std::string lost;
  const auto list = [&](bool present, std::string_view what) {
    if (present) lost += text(lost.empty() ? "the " : " or the ", what);
  };
  list(!shape.icc_profile.empty(), "ICC profile");
  list(shape.density.has_value(), "resolution");
  list(!annotations.xmp.empty(), "XMP");
  list(!annotations.exif.empty(), "Exif data");
  list(!annotations.georeference.empty(), "georeferencing");
  if (!lost.empty())
    notes.push_back(text("the output format has no place for ", lost, "; .tif has"));
}

}  // namespace

std::optional<FileFormat> format_named(std::string_view extension) {
  if (extension.starts_with('.')) extension.remove_prefix(1);
  const std::string wanted = lower_case(std::string(extension));
  for (const auto& [known, format] : kExtensions) {
    if (known == wanted) return format;
  }
  return std::nullopt;
}

Notes check_writable(const Shape& shape, const Annotations& annotations, FileFormat format) {
  if (std::ranges::all_of(shape.channels, is_empty)) {
    fail(ErrorKind::invalid, "the picture would have no pixels; widen --region or lower --reduce");
  }
  Notes notes;
  switch (format) {
    case FileFormat::png: check_png(shape, annotations, notes); return notes;
    case FileFormat::tiff: check_tiff(shape, annotations, notes); return notes;
    case FileFormat::pgm: check_pgm(shape); break;
    case FileFormat::pnm: check_pnm(shape); break;
    case FileFormat::pam: check_pam(shape); break;
    case FileFormat::npy: require_like_sizes(shape, "NPY"); break;
    case FileFormat::pgx:
    case FileFormat::raw: break;
  }
  note_lost_metadata(shape, annotations, notes);
  return notes;
}

Layout best_layout(FileFormat format) {
  return format == FileFormat::pgx ? Layout::planar : Layout::interleaved;
}

std::vector<fs::path> output_files(const fs::path& path, FileFormat format, const Shape& shape) {
  if (format != FileFormat::pgx) return {path};
  if (is_stream(path)) {
    if (shape.channels.size() == 1) return {path};
    fail(ErrorKind::unsupported, "PGX needs a file for each channel, and a pipe or device is one; ",
         "pick a channel with --components, or use --format raw");
  }
  std::vector<fs::path> files;
  for (size_t c = 0; c < shape.channels.size(); ++c) files.push_back(pgx_file(path, c));
  return files;
}

void write_picture(const Picture& picture, const Annotations& annotations, const fs::path& path,
                   FileFormat format, int threads) {
  if (picture.shape().sample_type == SampleType::f32) {
    fail(ErrorKind::unsupported, "floating-point samples cannot be written");
  }
  check_writable(picture.shape(), annotations, format);
  std::deque<OutputFile> files;
  for (const fs::path& file_path : output_files(path, format, picture.shape())) {
    OutputFile& file = files.emplace_back(file_path);
    switch (format) {
      case FileFormat::png: write_png(picture, annotations, threads, file); break;
      case FileFormat::tiff: write_tiff(picture, annotations, file); break;
      case FileFormat::pgm:
      case FileFormat::pnm: write_pnm(picture, file); break;
      case FileFormat::pam: write_pam(picture, file); break;
      case FileFormat::pgx: write_pgx(picture, files.size() - 1, file); break;
      case FileFormat::npy: write_npy(picture, file); break;
      case FileFormat::raw: write_raw(picture, file); break;
    }
    file.close();
    if (files.size() > kMostUnnamedFiles) file.release_descriptor();
  }
  for (OutputFile& file : files) file.commit();
}

}  // namespace wavelane::pictures
