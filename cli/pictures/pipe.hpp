// Pipes as sources of bytes.
#pragma once

#include <filesystem>
#include <memory>

#include "wavelane/wavelane.hpp"

namespace wavelane::pictures {

/// As `open_input`, except that a long pipe of binary PNM or PAM is not kept.
std::shared_ptr<const Source> open_picture_input(const std::filesystem::path& path,
                                                 const Limits& limits);

/// Whether `source` can only be read from front to back. Until its end is near, its size is vast.
bool is_pipe(const Source& source);

}  // namespace wavelane::pictures
