// Reads and writes picture files: PNG, TIFF, JPEG, PNM, PAM, PGX, NPY and raw samples.
//
// Failures are `wavelane::Error`. The path `-` stands for standard input or output.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "wavelane/wavelane.hpp"

namespace wavelane::pictures {

/// Opens JPEG 2000 in a regular file, or in a pipe, all of which is read into memory.
Image open_image(const std::filesystem::path& path, const Limits& limits);

/// Whether `source` begins as JPEG 2000 does.
bool holds_jpeg2000(const Source& source);

/// Reads a picture, recognised by its bytes; JPEG 2000 is decoded with the default options.
/// Samples are integers as the file stores them, interleaved if the channels are of one size.
Picture read_picture(const std::filesystem::path& path);

/// The same, within `options.limits`, and with `options` for JPEG 2000. Where there is no `o.pgx`,
/// that name stands for the set `o_0.pgx`, `o_1.pgx`, ..
Picture read_picture(const std::filesystem::path& path, const DecodeOptions& options);

enum class FileFormat { png, tiff, pgm, pnm, pam, pgx, npy, raw };

/// The format that an extension names, in any letter case, with or without its dot.
std::optional<FileFormat> format_named(std::string_view extension);

/// Throws, naming what would work, unless `format` can hold the samples of `shape`. Returns a
/// warning for each thing that it would leave out or assume.
std::vector<std::string> check_writable(const Shape& shape, FileFormat format);

/// The layout from which `format` is quickest to write. Both give the same file.
Layout best_layout(FileFormat format);

/// The files that `write_picture` makes: `path` alone, except that PGX has one for each channel.
std::vector<std::filesystem::path> output_files(const std::filesystem::path& path,
                                                FileFormat format, const Shape& shape);

/// Writes `picture`, whose samples must be integers, on at most `threads` threads (0 for all
/// cores). The files appear whole or not at all.
void write_picture(const Picture& picture, const std::filesystem::path& path, FileFormat format,
                   int threads = 0);

}  // namespace wavelane::pictures
