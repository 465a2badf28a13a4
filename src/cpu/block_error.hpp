// Measures the error that a block keeps when its lower planes are left out.
#pragma once

#include "cpu/block_encoder.hpp"

namespace wavelane {

/// The squared error, in steps, of a block whose planes from `plane` up are all coded. Above the
/// block's own planes it is the block's energy. The result is the same on every instruction set.
using ErrorKernel = double(const BlockInput& block, int plane);

extern const PerIsa<ErrorKernel> kErrorKernels;

}  // namespace wavelane
