// The reader, the check and the writer of each picture format.
//
// A check throws if its format cannot hold the samples, and adds a note for what it would leave
// out. A writer relies on its check. It writes the header at once, and returns what takes the rows.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "pictures/writer.hpp"

namespace wavelane::pictures {

/// What a reader finds beside the picture.
struct Extras {
  Annotations annotations;
  std::vector<std::string> comments;
  std::vector<Point> subsampling;  ///< Empty if the sizes of the channels tell it.
  Notes notes;
};

/// The keyword of the PNG text chunk that lists each channel's true depth. The sBIT chunk would
/// claim that the samples were scaled up to the full range.
inline constexpr std::string_view kPngDepthKeyword = "Sample precision";
inline constexpr std::string_view kPngXmpKeyword = "XML:com.adobe.xmp";

/// The CIELab encoding that TIFF calls ICCLAB, at 8 bits.
inline constexpr LabRanges kIccLab = {
    .range = {100, 255, 255}, .offset = {0, 128, 128}, .illuminant = 0x00443530 /* "D50" */};

inline constexpr std::string_view kPngSignature = "\x89PNG\r\n\x1a\n";
inline constexpr std::string_view kNpySignature = "\x93NUMPY";
inline constexpr double kInchesInMetre = 1 / 0.0254;
inline constexpr double kCentimetresInMetre = 100;

Picture read_jpeg(const Source& source, const ReadOptions& options, Extras& extras);
OpenPicture read_npy(const Source& source, const ReadOptions& options, Extras& extras);
OpenPicture read_pgx(const Source& source, const ReadOptions& options, Extras& extras);
OpenPicture read_png(const Source& source, const ReadOptions& options, Extras& extras);
OpenPicture read_pnm(const Source& source, const ReadOptions& options, Extras& extras);
OpenPicture read_raw(const Source& source, const ReadOptions& options, Extras& extras);
OpenPicture read_tiff(const Source& source, const ReadOptions& options, Extras& extras);

/// The file of one channel: `o_2.pgx` for `o.pgx`.
std::filesystem::path pgx_file(const std::filesystem::path& set, size_t channel);
Picture read_pgx_set(const std::filesystem::path& set, const Limits& limits);

void check_pam(const Shape& shape);
void check_pgm(const Shape& shape);
void check_png(const Shape& shape, const Annotations& annotations, Notes& notes);
void check_pnm(const Shape& shape);
void check_tiff(const Shape& shape, const Annotations& annotations, Notes& notes);

using StartedFile = std::unique_ptr<BandWriter>;

StartedFile write_npy(const Shape& shape, OutputFile& file);
StartedFile write_pam(const Shape& shape, OutputFile& file);
StartedFile write_pgx(const Shape& shape, size_t channel, OutputFile& file);
StartedFile write_png(const Shape& shape, const Annotations& annotations, int threads,
                      OutputFile& file);
StartedFile write_pnm(const Shape& shape, OutputFile& file);
/// Channels of unlike sizes follow one another, so they must come in one band.
StartedFile write_raw(const Shape& shape, OutputFile& file);
StartedFile write_tiff(const Shape& shape, const Annotations& annotations,
                       const WriteOptions& options, OutputFile& file);

}  // namespace wavelane::pictures
