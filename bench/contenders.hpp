// The decoders and encoders that this build has.
#pragma once

#include <optional>
#include <vector>

#include "codec.hpp"

namespace wavelane::bench {

/// Wavelane first, then the installed peers.
std::vector<Contender> cpu_contenders();

/// Wavelane, then one standard peer's decoder followed by the other's lossless encoder.
std::vector<Contender> recode_contenders();

/// The peer that writes the standard workloads of a block coder, if it is installed: OpenJPH for
/// HT, and else OpenJPEG.
std::optional<Contender> standard_peer(bool ht);

}  // namespace wavelane::bench
