// Tells a lone file from a batch, lists folders, and names the outputs.
#include "jobs.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>

#include "pictures/text.hpp"

namespace wavelane::cli {
namespace {

namespace fs = std::filesystem;
using pictures::text;

constexpr std::string_view kFormats = "png, tif, pgm, ppm, pnm, pam, pgx, npy or raw";

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return path != "-" && fs::is_directory(path, ignored);
}

// The name counts too, so that a damaged file is reported and not passed over. Hidden files are
// left, since macOS keeps a "._scan.jp2" of its own beside each picture.
bool belongs_in_batch(const fs::directory_entry& entry) {
  if (entry.path().filename().string().starts_with('.') || is_folder(entry)) return false;
  if (has_jpeg2000_name(entry)) return true;
  try {
    return pictures::holds_jpeg2000(*file_source(entry));
  } catch (const Error&) {
    return false;
  }
}

std::vector<fs::path> list_folder(const fs::path& folder) {
  std::error_code error;
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (belongs_in_batch(entry)) files.push_back(entry);
  }
  if (files.empty()) {
    pictures::fail(ErrorKind::io, folder.string(), ": ",
                   error ? error.message() : "the folder holds no JPEG 2000 files");
  }
  std::ranges::sort(files);
  return files;
}

pictures::FileFormat format_option(const std::string& extension) {
  if (const auto format = pictures::format_named(extension)) return *format;
  throw UsageError(text("--format takes ", kFormats, ", not '", extension, "'"));
}

Jobs plan_one(const fs::path& input, const fs::path& output, const std::string& extension) {
  // With two JPEG 2000 names, a pattern has most likely matched two inputs.
  if (has_jpeg2000_name(output)) {
    throw UsageError(text(output.string(), " is a JPEG 2000 name; the output must be ", kFormats,
                          ", or a folder"));
  }
  const auto format = extension.empty() ? pictures::format_named(output.extension().string())
                                        : format_option(extension);
  if (!format) {
    throw UsageError(text("the name '", output.string(), "' gives no format; use --format or an ",
                          "extension: ", kFormats));
  }
  if (pictures::is_standard_output(output) && ::isatty(STDOUT_FILENO) != 0) {
    throw UsageError("a picture is not written to a terminal; redirect standard output");
  }
  return {{input}, {output}, *format};
}

Jobs plan_batch(std::span<const fs::path> sources, const fs::path& folder, std::string extension) {
  const bool names_file = folder == "-" || pictures::file_id(folder) || has_jpeg2000_name(folder) ||
                          pictures::format_named(folder.extension().string());
  if (names_file && !is_folder(folder)) {
    throw UsageError(text("several inputs or a folder need an output folder, and '",
                          folder.string(), "' is not one"));
  }
  if (extension.empty()) extension = "png";
  Jobs jobs{.format = format_option(extension), .folder = folder};
  std::map<fs::path, fs::path> claimed;
  for (const fs::path& source : sources) {
    if (source == "-") throw UsageError("standard input has no name, so it needs an output file");
    for (const fs::path& input : is_folder(source) ? list_folder(source) : std::vector{source}) {
      const fs::path output = folder / input.filename().replace_extension(extension);
      if (const auto [claim, fresh] = claimed.emplace(output, input); !fresh) {
        throw UsageError(text(claim->second.string(), " and ", input.string(),
                              " would both be written to ", output.string()));
      }
      jobs.inputs.push_back(input);
      jobs.outputs.push_back(output);
    }
  }
  return jobs;
}

}  // namespace

bool has_jpeg2000_name(const fs::path& path) {
  constexpr std::array<std::string_view, 8> kExtensions = {".j2k", ".j2c", ".jpc", ".jhc",
                                                           ".jp2", ".jph", ".jpx", ".jpf"};
  return std::ranges::count(kExtensions, pictures::lower_case(path.extension().string())) != 0;
}

Jobs plan_jobs(const Arguments& arguments) {
  const auto sources = std::span(arguments.operands).first(arguments.operands.size() - 1);
  const fs::path& target = arguments.operands.back();
  const bool batch =
      sources.size() > 1 || is_folder(sources[0]) || is_folder(target) || !target.has_filename();
  return batch ? plan_batch(sources, target, arguments.format)
               : plan_one(sources[0], target, arguments.format);
}

InputGuard::InputGuard(const std::vector<fs::path>& inputs) {
  for (const fs::path& input : inputs) {
    const fs::path file = input == "-" ? "/dev/stdin" : input;
    std::error_code ignored;
    const std::optional<pictures::FileId> id = pictures::file_id(file);
    if (id && fs::is_regular_file(file, ignored)) inputs_.insert(*id);
  }
}

void InputGuard::check(const fs::path& output) const {
  const std::optional<pictures::FileId> id =
      pictures::file_id(output == "-" ? "/dev/stdout" : output);
  if (id && inputs_.contains(*id)) {
    pictures::fail(ErrorKind::io, "writing ", output.string(), " would replace an input");
  }
}

}  // namespace wavelane::cli
