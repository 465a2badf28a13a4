// Large pictures made by repeating the photo with shifts, and the files that hold them.
#pragma once

#include <filesystem>
#include <string>

#include "wavelane/encode.hpp"

namespace wavelane::bench {

struct Mosaic {
  uint32_t width = 0;
  uint32_t height = 0;
  uint32_t period = 0;  ///< Rows repeat after this many.
  bool band = false;    ///< One channel of 15 bits, as from a satellite, and not RGB.
};

/// The codestream that Wavelane makes of `mosaic` with `options`, which `name` stands for. It is
/// encoded in a child process and saved in `cache`, unless it is there already.
std::filesystem::path mosaic_file(const Mosaic& mosaic, const std::string& name,
                                  EncodeOptions options, const std::filesystem::path& pictures,
                                  const std::filesystem::path& cache);

}  // namespace wavelane::bench
