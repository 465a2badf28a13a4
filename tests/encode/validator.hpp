// Asks jpylyzer, the validator that archives use, about files.
#pragma once

#include "encode/support.hpp"

namespace wavelane::test {

bool has_jpylyzer();

/// Each is checked as the format that its bytes show: JP2, JPH, or a codestream of either coder.
AssertionResult are_valid(const std::vector<Bytes>& files);

}  // namespace wavelane::test
