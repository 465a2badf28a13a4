// Codes a block without loss and deals its passes out to the layers.
#pragma once

#include <vector>

#include "writer/bits.hpp"
#include "writer/blocks.hpp"
#include "writer/random.hpp"
#include "writer/settings.hpp"

namespace wavelane::writer {

struct Pass {
  Bytes bytes;
  bool ends_segment = false;
  int layer = 0;
};

struct LayeredBlock {
  int zero_planes = 0;
  std::vector<Pass> passes;  ///< None if all samples are zero.
  bool marked_ht = false;    ///< An HT block among classic ones, told by its first length (A.4).
};

/// `planes` is the most that the block's band allows.
LayeredBlock code_block(const Block& block, int planes, const Style& style, const HtExtras& extras,
                        int layers, Random& random);

}  // namespace wavelane::writer
