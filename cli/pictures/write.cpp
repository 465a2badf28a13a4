// Chooses the check and the writer of a format, and commits its files together.
#include <algorithm>
#include <array>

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

PictureWriter::PictureWriter(const Shape& shape, const Annotations& annotations,
                             const fs::path& path, const WriteOptions& options)
    : shape_(shape),
      annotations_(annotations),
      options_(options),
      paths_(output_files(path, options.format, shape)) {
  if (shape.sample_type == SampleType::f32)
    fail(ErrorKind::unsupported, "floating-point samples cannot be written");
  for (const fs::path& file : paths_) check_destination(file);
}

bool PictureWriter::takes_bands() const {
  return options_.format == FileFormat::pgx ? paths_.size() <= kMostUnnamedFiles
                                            : has_like_sizes(shape_);
}

// Files are opened for their first row and closed after their last.
void PictureWriter::write(Rows rows, const ImageView& band) {
  const bool last = rows.end == row_count(shape_);
  for (size_t i = 0; i < paths_.size(); ++i) {
    if (rows.first == 0) writers_.push_back(start(i, files_.emplace_back(paths_[i])));
    writers_[i]->write(band);
    if (!last) continue;
    writers_[i]->finish();
    files_[i].close();
    if (i >= kMostUnnamedFiles) files_[i].release_descriptor();
  }
}

void PictureWriter::commit() {
  for (OutputFile& file : files_) file.commit();
}

StartedFile PictureWriter::start(size_t index, OutputFile& file) const {
  switch (options_.format) {
    case FileFormat::png: return write_png(shape_, annotations_, options_.threads, file);
    case FileFormat::tiff: return write_tiff(shape_, annotations_, options_, file);
    case FileFormat::pgm:
    case FileFormat::pnm: return write_pnm(shape_, file);
    case FileFormat::pam: return write_pam(shape_, file);
    case FileFormat::pgx: return write_pgx(shape_, index, file);
    case FileFormat::npy: return write_npy(shape_, file);
    case FileFormat::raw: break;
  }
  return write_raw(shape_, file);
}

}  // namespace wavelane::pictures
