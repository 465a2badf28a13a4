// Writes the boxes of a JP2 or JPH file (T.800 annex I, T.814 annex D).
#pragma once

#include <cstdint>
#include <vector>

#include "base/warnings.hpp"
#include "wavelane/encode_options.hpp"

namespace wavelane {

/// Every box before the codestream's, for a picture whose area on the reference grid is `grid`.
/// The density of `shape` counts grid points here. What the boxes cannot say goes to `warnings`.
std::vector<uint8_t> write_boxes(const Shape& shape, Size grid, const Metadata& metadata, bool ht,
                                 Warnings& warnings);

/// The length and type that begin the box of a codestream of `size` bytes: 8 bytes, or 16.
std::vector<uint8_t> codestream_box_header(uint64_t size);

}  // namespace wavelane
