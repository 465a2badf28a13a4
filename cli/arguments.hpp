// What the user asked for.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "pictures/pictures.hpp"
#include "wavelane/encode_options.hpp"

namespace wavelane::cli {

/// The command line is wrong, whatever the files hold.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

enum class Command { info, decode, encode, recode, compare };

/// Whether the command turns inputs into outputs.
constexpr bool converts(Command command) {
  return command != Command::info && command != Command::compare;
}

struct UuidFile {
  std::array<uint8_t, 16> id{};
  std::filesystem::path file;
};

struct Arguments {
  Command command = Command::info;
  /// As many as the command needs: IN, or IN.. OUT, or A B.
  std::vector<std::filesystem::path> operands;
  DecodeOptions options;   ///< With every command's threads, device and limits, and recode's cuts.
  EncodeOptions encoding;  ///< With the options that recode shares.
  pictures::ReadOptions reading;
  std::vector<std::filesystem::path> xml_files;
  std::vector<UuidFile> uuid_files;
  std::filesystem::path profile_file;  ///< Empty for a table on standard error.
  std::string format;                  ///< An extension; empty to follow the output's name.
  std::optional<Size> tiff_tile;
  bool json = false;
  std::optional<uint32_t> max_error;
};

/// Throws `UsageError`. Returns nothing if it has printed the help or the version.
std::optional<Arguments> parse_arguments(int count, const char* const* words);

}  // namespace wavelane::cli
