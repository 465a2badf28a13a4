// Everything that the command says: results on standard output, and the rest on standard error.
#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "wavelane/options.hpp"

namespace wavelane::cli {

/// Writes `lines` as they are to standard output, or throws.
void print(std::string_view lines);
/// Writes one line to standard error, with its control codes spelled out.
void complain(std::string_view message);

void warn(const std::filesystem::path& input, std::string_view message);
/// What a decode tolerated, guessed or could not finish.
std::vector<std::string> decode_warnings(const Shape& shape, const Report& report);
void warn(const std::filesystem::path& input, const std::vector<std::string>& messages);

/// A file's name for a message.
std::string input_name(const std::filesystem::path& input);
std::string describe(const Warning& warning);
/// The cause of the exception that is being handled.
std::string current_cause();

/// Runs `work`, and puts the name of `input` before the cause of any failure.
template <class Work>
auto blaming(const std::filesystem::path& input, Work&& work) {
  try {
    return work();
  } catch (const std::exception&) {
    throw std::runtime_error(input_name(input) + ": " + current_cause());
  }
}

/// Lines up cells in columns, with their control codes spelled out.
std::string table(const std::vector<std::vector<std::string>>& rows);

/// Shows how far a batch has come, if standard error is a terminal. Messages write over it.
class ProgressBar {
 public:
  explicit ProgressBar(size_t total) : total_(total) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void show(size_t done) const;

 private:
  size_t total_;
};

/// The same for one file's work, once that has taken long enough to be waited for.
class WorkBar {
 public:
  WorkBar() = default;
  WorkBar(const WorkBar&) = delete;
  WorkBar& operator=(const WorkBar&) = delete;
  ~WorkBar();

  /// Empty unless standard error is a terminal.
  ProgressCallback callback();

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::string shown_;
};

}  // namespace wavelane::cli
