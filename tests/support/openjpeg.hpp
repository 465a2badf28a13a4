// A second opinion on a file, from OpenJPEG.
#pragma once

#include <openjpeg.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>

namespace wavelane::test {

using PeerImage = std::unique_ptr<opj_image_t, decltype(&opj_image_destroy)>;

/// The components, with no palette or channel order applied. Null if OpenJPEG refuses the file.
PeerImage open_with_openjpeg(std::span<const uint8_t> file, std::string* errors = nullptr);

}  // namespace wavelane::test
