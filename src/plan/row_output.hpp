// What a back end that streams does with a decode's rows once it has stored them.
#pragma once

#include "wavelane/rows.hpp"

namespace wavelane {

/// Every row is converted and then delivered, and after that its room may be used again.
class RowOutput {
 public:
  virtual ~RowOutput() = default;

  virtual uint32_t total() const = 0;
  /// Makes the job's output hold any `rows` consecutive rows. It comes before all else.
  virtual void reserve(uint64_t rows) = 0;

  /// Whether each of the next two has anything to do.
  virtual bool converts() const = 0;
  virtual bool delivers() const = 0;
  /// On any threads at once, in any order.
  virtual void convert(Rows rows) = 0;
  /// On the caller's thread, from top to bottom.
  virtual void deliver(Rows rows) = 0;
};

}  // namespace wavelane
