// Pairs the inputs of a conversion with their outputs, and keeps outputs off inputs.
#pragma once

#include <filesystem>
#include <set>
#include <vector>

#include "arguments.hpp"
#include "pictures/output.hpp"
#include "pictures/pictures.hpp"

namespace wavelane::cli {

/// Whether `path` ends as the names of JPEG 2000 files do.
bool has_jpeg2000_name(const std::filesystem::path& path);

/// Input `i` goes to output `i`.
struct Jobs {
  std::vector<std::filesystem::path> inputs;
  std::vector<std::filesystem::path> outputs;
  pictures::FileFormat format{};
  std::filesystem::path folder;  ///< Where a batch goes; empty for a lone file.
};

/// Throws `UsageError` for operands that make no sense. Changes nothing on disk.
Jobs plan_jobs(const Arguments& arguments);

class InputGuard {
 public:
  explicit InputGuard(const std::vector<std::filesystem::path>& inputs);

  /// Throws if writing `output` would destroy an input, under any of its names.
  void check(const std::filesystem::path& output) const;

 private:
  std::set<pictures::FileId> inputs_;
};

}  // namespace wavelane::cli
