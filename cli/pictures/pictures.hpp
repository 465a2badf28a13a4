// Reads and writes picture files: PNG, TIFF, JPEG, PNM, PAM, PGX, NPY and raw samples.
//
// Failures are `wavelane::Error`. The path `-` stands for standard input or output.
#pragma once

#include <bit>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pictures/annotations.hpp"
#include "pictures/picture_rows.hpp"
#include "wavelane/wavelane.hpp"

namespace wavelane::pictures {

/// Opens a regular file, or reads all of a pipe into memory.
std::shared_ptr<const Source> open_input(const std::filesystem::path& path, const Limits& limits);
/// Opens JPEG 2000 in the same way.
Image open_image(const std::filesystem::path& path, const Limits& limits);

/// Whether `source` begins as JPEG 2000 does, as JPEG does, or as any format with a header does.
bool holds_jpeg2000(const Source& source);
bool holds_jpeg(const Source& source);
bool holds_picture(const Source& source);

/// The content of a file that has no header. Each sample takes 1, 2, 4 or 8 whole bytes.
struct RawFormat {
  Channel channel;
  size_t count = 1;
  std::endian order = std::endian::little;
  Layout layout = Layout::interleaved;
  std::optional<Point> chroma_steps;  ///< For YCbCr.
  bool alpha = false;                 ///< The last channel is alpha.
};

struct ReadOptions {
  Limits limits;
  std::optional<RawFormat> raw;
  std::optional<uint32_t> page;  ///< Of a TIFF file, counted from 0.
  std::optional<int> bits;       ///< The depth of every channel but alpha.
  bool jpeg_planes = false;      ///< Gives a JPEG file's own Y, Cb and Cr where they show rightly.
};

/// An opened picture with all that an encode should carry along.
struct Input {
  std::shared_ptr<const Source> source;
  OpenPicture rows;
  Shape shape;  ///< That of the rows, with the depth that was asked for and a colour space.
  std::vector<Point> subsampling;
  Metadata metadata;
  std::vector<std::string> comments;
  Notes notes;
};

/// `decoding` serves for JPEG 2000.
Input read_input(const std::shared_ptr<const Source>& source, const ReadOptions& options,
                 const DecodeOptions& decoding);
/// Where there is no `o.pgx`, that name stands for the set `o_0.pgx`, `o_1.pgx`, ..
Input read_input(const std::filesystem::path& path, const ReadOptions& options,
                 const DecodeOptions& decoding);

/// Reads all of a picture, recognised by its bytes. Samples are integers as the file stores them,
/// and are interleaved unless it stores planes. `options` give the limits, and serve for JPEG 2000.
Picture read_picture(const std::filesystem::path& path, const DecodeOptions& options = {});

/// The files that reading `path` opens.
std::vector<std::filesystem::path> input_files(const std::filesystem::path& path);

enum class FileFormat { png, tiff, pgm, pnm, pam, pgx, npy, raw };

/// The format that an extension names, in any letter case, with or without its dot.
std::optional<FileFormat> format_named(std::string_view extension);

/// Throws, naming what would work, unless `format` can hold the samples of `shape`. Returns a
/// warning for each thing that it would leave out or assume.
Notes check_writable(const Shape& shape, const Annotations& annotations, FileFormat format);

/// The layout from which `format` is quickest to write. Both give the same file.
Layout best_layout(FileFormat format);

/// The files that a `PictureWriter` makes: `path` alone, except that PGX has one for each channel.
std::vector<std::filesystem::path> output_files(const std::filesystem::path& path,
                                                FileFormat format, const Shape& shape);

}  // namespace wavelane::pictures
