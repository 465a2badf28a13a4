// Sorts code-blocks into batches of like blocks, and decodes a batch.
#pragma once

#include <span>
#include <vector>

#include "cpu/kernels.hpp"

namespace wavelane {

/// Reorders `jobs`, and returns the batches, the longest of each kind first. There are at least
/// `least_count` if there are enough blocks to make that worth while.
std::vector<std::span<const BlockJob>> form_batches(std::span<BlockJob> jobs, Isa isa,
                                                    size_t least_count);

enum class Route {
  lanes,
  singly,  ///< For classic blocks that fit the lanes, but are too few to pay for them.
  plain,
};

Route quickest_route(std::span<const BlockJob> batch);

/// Afterwards a block that is all zero, or damaged, has no data.
void decode_batch(std::span<const BlockJob> batch, Route route, Isa isa, Scratch& scratch);

}  // namespace wavelane
