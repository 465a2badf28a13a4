// Judges what encoders write.
#pragma once

#include "samples.hpp"
#include "writer.hpp"

namespace wavelane::bench {

/// In decibels, over all samples; infinite if the pictures are the same.
double psnr(const Picture& decoded, const Picture& original);

/// Whether a codestream has the parameters of `order`.
bool follows(const Info& info, const Order& order);

/// Whether the standard peer for the block coder of `bytes`, if installed, gives `decoded` too.
bool peer_agrees(std::span<const uint8_t> bytes, Reference& decoded);

}  // namespace wavelane::bench
