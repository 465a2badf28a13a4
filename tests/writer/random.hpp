// Seeded choices that are the same with every standard library.
#pragma once

#include <cstdint>

namespace wavelane::writer {

/// SplitMix64.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t next() {
    uint64_t mixed = state_ += 0x9E3779B97F4A7C15;
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB;
    return mixed ^ mixed >> 31;
  }

  /// From `low` to `high`, both included.
  int64_t between(int64_t low, int64_t high) { return low + int64_t(next() % (high - low + 1)); }
  bool one_in(int count) { return between(1, count) == 1; }

 private:
  uint64_t state_;
};

}  // namespace wavelane::writer
