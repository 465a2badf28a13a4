// What an encode or a recode made of one file.
#pragma once

#include <filesystem>
#include <string>

#include "wavelane/encode.hpp"

namespace wavelane::cli {

struct Outcome {
  std::filesystem::path input;
  std::filesystem::path output;
  std::string error;  ///< The cause of a failure, after which the rest means nothing.
  EncodeReport report;
  double ratio = 0;  ///< The samples' bits at their declared depths, over the file's bits.
  std::vector<std::string> warnings;
};

}  // namespace wavelane::cli
