// Where compressed bytes go.
#pragma once

#include <cstdint>
#include <span>

#include "wavelane/export.h"

namespace wavelane {

/// Takes a file's bytes in order, on the caller's thread. Either call may throw an `Error`.
class WAVELANE_API Sink {
 public:
  virtual ~Sink() = default;

  /// Called once, before the first write, with the size of the whole output.
  virtual void begin(uint64_t /*size*/) {}
  /// Pieces may be as small as a byte, so a sink that makes system calls should buffer them.
  virtual void write(std::span<const uint8_t> bytes) = 0;
};

}  // namespace wavelane
