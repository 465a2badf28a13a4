// Other decoders. Each gives a file's components as they are coded, or throws.
#pragma once

#include <span>

#include "writer/grid.hpp"

namespace wavelane::test {

writer::Pixels decode_with_openjpeg(std::span<const uint8_t> file);
writer::Pixels decode_with_openjph(std::span<const uint8_t> codestream);
writer::Pixels decode_with_ffmpeg(std::span<const uint8_t> file);

}  // namespace wavelane::test
