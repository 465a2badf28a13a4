// What the user asked for.
#pragma once

#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "wavelane/options.hpp"

namespace wavelane::cli {

/// The command line is wrong, whatever the files hold.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

enum class Command { info, decode, compare };

struct Arguments {
  Command command = Command::info;
  /// As many as the command needs: IN, or IN.. OUT, or A B.
  std::vector<std::filesystem::path> operands;
  DecodeOptions options;
  std::filesystem::path profile_file;  ///< Empty for a table on standard error.
  std::string format;                  ///< An extension; empty to follow the output's name.
  bool json = false;
  std::optional<uint32_t> max_error;
};

/// Throws `UsageError`. Returns nothing if it has printed the help or the version.
std::optional<Arguments> parse_arguments(int count, const char* const* words);

}  // namespace wavelane::cli
