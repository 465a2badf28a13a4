// Times windows of very large files, and counts what they read.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "measure.hpp"

namespace wavelane::bench {

struct ViewportSetup {
  std::filesystem::path pictures;
  std::filesystem::path cache;
  uint32_t side = 0;   ///< Of the largest picture.
  std::string filter;  ///< Part of a layout's name.
};

/// Prints tables of time and of memory. Returns false if Wavelane failed or no peer agrees with it.
bool time_viewports(const ViewportSetup& setup, std::vector<Contender> contenders,
                    const Method& method);

/// Prints the reads and bytes of windows of a Sentinel-2 band, as a caller's source sees them.
void count_sentinel_reads(const ViewportSetup& setup);

}  // namespace wavelane::bench
