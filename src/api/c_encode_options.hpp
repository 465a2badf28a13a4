// Turns the C structs that describe an encode or a recode into C++ ones, or throws.
#pragma once

#include "wavelane/encode.h"
#include "wavelane/encode_options.hpp"

namespace wavelane {

/// Null gives the defaults.
EncodeOptions to_options(const wavelane_encode_options* given);
RecodeOptions to_options(const wavelane_recode_options* given);

Shape to_shape(const wavelane_picture* given);

}  // namespace wavelane
