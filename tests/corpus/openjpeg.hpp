// A second opinion on a file, from OpenJPEG.
#pragma once

#include <openjpeg.h>

#include <cstdint>
#include <memory>
#include <span>

namespace wavelane::test {

using PeerImage = std::unique_ptr<opj_image_t, decltype(&opj_image_destroy)>;

/// The components, with no palette or channel order applied. Null if OpenJPEG refuses the file.
PeerImage decode_with_openjpeg(std::span<const uint8_t> file);

}  // namespace wavelane::test
