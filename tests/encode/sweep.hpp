// Seeded pictures and options, which between them use every feature of the encoder.
#pragma once

#include "encode/support.hpp"

namespace wavelane::test {

struct Trial {
  Input input;
  EncodeOptions options;
  bool has_bare_tile = false;  ///< Some tile has no sample of some channel.

  int precision() const {
    return std::ranges::max(input.shape.channels, {}, &Channel::precision).precision;
  }
  bool is_lossless() const {
    return options.lossless || (options.targets.empty() && !options.quality);
  }
};

/// The most that a trial asks of a decoder.
struct Reach {
  std::optional<bool> ht;  ///< Unset for both coders.
  int precision = 34;
  int roi_precision = 23;  ///< An ROI doubles the bit-planes.
  int channels = 6;
  int levels = 32;
  int64_t offset = 4'000'000'000;
  bool mixed = true;  ///< Channels of unlike depth or sign.
  bool subsampling = true;
  bool changes = true;
  bool packed_headers = true;
  bool ht_layers = true;
  /// Trials within these bounds that the decoder still cannot take.
  std::function<bool(const Trial&)> excludes = [](const Trial&) { return false; };
};

/// Runs `check` on `count` trials and their files, up to the first failure. WAVELANE_SWEEP
/// multiplies the count, and WAVELANE_SEED picks one trial.
void for_trials(int count, const Reach& reach,
                const std::function<void(const Trial&, const Encoded&)>& check);

}  // namespace wavelane::test
