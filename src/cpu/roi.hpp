// Favours a region of interest by shifting its coefficients above all others (T.800 annex H).
#pragma once

#include "cpu/block_encoder.hpp"

namespace wavelane {

/// Points `block`, which covers `rect` of its band, at a copy whose samples in `roi` are shifted.
void shift_roi(BlockInput& block, const Rect& rect, const Rect& roi, int shift, Scratch& scratch);

}  // namespace wavelane
