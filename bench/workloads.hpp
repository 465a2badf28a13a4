// The codestreams to time.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace wavelane::bench {

struct Workload {
  std::string name;
  std::vector<uint8_t> bytes;  ///< A bare codestream, which every peer reads in the same way.
};

/// Five pictures, classic and HT, lossless and at 12:1: those whose name contains `filter`. Each is
/// read from `cache`, or else encoded by a peer from `pictures` and saved there.
std::vector<Workload> standard_workloads(const std::filesystem::path& pictures,
                                         const std::filesystem::path& cache,
                                         std::string_view filter);

/// The JPEG 2000 files in `folder` whose name contains `filter`, by name.
std::vector<Workload> folder_workloads(const std::filesystem::path& folder,
                                       std::string_view filter);

/// The codestream of a file, without its boxes.
Workload file_workload(const std::filesystem::path& path);

}  // namespace wavelane::bench
