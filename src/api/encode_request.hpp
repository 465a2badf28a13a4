// Turns a shape and options into checked parameters: defaults, presets and their constraints.
#pragma once

#include "plan/encode_plan.hpp"

namespace wavelane {

struct EncodeRequest {
  EncodePlan plan;
  /// All of a boxed file that comes before the codestream's own box; empty for a bare codestream.
  std::vector<uint8_t> boxes;
  std::vector<Warning> warnings;
};

/// Throws, with the reason, if the options do not fit each other, the picture or the preset.
EncodeRequest make_encode_request(const Shape& shape, const EncodeOptions& given);

}  // namespace wavelane
