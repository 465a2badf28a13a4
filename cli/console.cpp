// Prints results, warnings, tables and the progress bar.
#include "console.hpp"

#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <utility>

#include "pictures/output.hpp"
#include "pictures/text.hpp"
#include "unicode.hpp"

namespace wavelane::cli {
namespace {

using pictures::text;

// The cursor rests at the start of the bar, which is short enough for a message to cover.
constexpr size_t kBarCells = 20;
constexpr size_t kBarLineWidth = 40;

bool on_terminal() { return ::isatty(STDERR_FILENO) != 0; }

std::string bar(size_t filled) {
  return text("[", std::string(filled, '#'), std::string(kBarCells - filled, '.'), "] ");
}

void show_line(std::string line) {
  line.resize(kBarLineWidth, ' ');
  std::cerr << line + '\r';
}

std::string list_tiles(const std::vector<uint32_t>& tiles) {
  constexpr size_t kMostListed = 10;
  std::string list;
  for (size_t i = 0; i < std::min(tiles.size(), kMostListed); ++i) {
    list += text(i == 0 ? "" : ", ", tiles[i]);
  }
  return tiles.size() > kMostListed ? list + ", .." : list;
}

std::string describe_coverage(const std::vector<Coverage>& covered) {
  if (covered.empty()) return "the data fully covers no resolution and layer";
  std::string words = "the data fully covers";
  for (const Coverage& coverage : covered) {
    words += text(&coverage == covered.data() ? "" : ", or", " --reduce ", coverage.reduce,
                  " --layers ", coverage.layers);
  }
  return words;
}

}  // namespace

void print(std::string_view lines) {
  pictures::OutputFile output("-");
  output.write(lines);
  output.commit();
}

void complain(std::string_view message) {
  std::cerr << text("wavelane: ", printable(message), "\n");
}

void warn(const std::filesystem::path& input, std::string_view message) {
  complain(text(input_name(input), ": warning: ", message));
}

std::vector<std::string> decode_warnings(const Shape& shape, const Report& report) {
  std::vector<std::string> messages;
  for (const Warning& warning : report.warnings) messages.push_back(describe(warning));
  if (shape.ycc_guessed) {
    messages.emplace_back(
        "the file names no colour space, and YCbCr was assumed; --ycc yes or no settles it");
  }
  if (!report.complete()) {
    messages.push_back(text("the picture is incomplete: data is missing or damaged in ",
                            pictures::counted(report.incomplete_tiles.size(), "tile"), " (",
                            list_tiles(report.incomplete_tiles), ")"));
    messages.push_back(describe_coverage(report.covered));
  }
  return messages;
}

void warn(const std::filesystem::path& input, const std::vector<std::string>& messages) {
  for (const std::string& message : messages) warn(input, message);
}

std::string input_name(const std::filesystem::path& input) {
  return input == "-" ? "standard input" : input.string();
}

std::string describe(const Warning& warning) {
  return text(warning.message, " (at byte ", warning.offset, ")");
}

std::string current_cause() {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return "out of memory";
  } catch (const std::exception& error) {
    return error.what();
  }
}

std::string table(const std::vector<std::vector<std::string>>& rows) {
  constexpr size_t kGap = 2;
  std::vector<size_t> widths;
  for (const std::vector<std::string>& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string out;
  for (const std::vector<std::string>& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      out += printable(row[i]);
      if (i + 1 < row.size()) out.append(widths[i] - row[i].size() + kGap, ' ');
    }
    out += '\n';
  }
  return out;
}

ProgressBar::~ProgressBar() {
  if (on_terminal()) show_line("");
}

void ProgressBar::show(size_t done) const {
  if (on_terminal()) show_line(text(bar(kBarCells * done / total_), done, "/", total_));
}

WorkBar::~WorkBar() {
  if (!shown_.empty()) show_line("");
}

ProgressCallback WorkBar::callback() {
  if (!on_terminal()) return {};
  return [this](const Progress& progress) {
    constexpr std::chrono::milliseconds kLongWork(500);
    if (std::chrono::steady_clock::now() < start_ + kLongWork) return true;
    const std::string line = text(bar(size_t(kBarCells * progress.fraction)),
                                  int(100 * progress.fraction), "% ", progress.step);
    if (std::exchange(shown_, line) != line) show_line(line);
    return true;
  };
}

}  // namespace wavelane::cli
