// Compares the size and PSNR of Wavelane's files with the standard peers'. It times nothing.
#pragma once

#include <filesystem>
#include <string_view>

namespace wavelane::bench {

/// Prints a table for each block coder, with every picture in `pictures`, lossless and at three
/// ratios: those whose name contains `filter`. The peers' files are kept in `cache`. Throws
/// afterwards if Wavelane fell short in any row, or if there was none.
void compare_quality(const std::filesystem::path& pictures, const std::filesystem::path& cache,
                     std::string_view filter, int threads);

}  // namespace wavelane::bench
