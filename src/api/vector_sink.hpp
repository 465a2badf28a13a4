// A sink in memory.
#pragma once

#include <vector>

#include "base/budget.hpp"
#include "base/huge_pages.hpp"
#include "wavelane/sink.hpp"

namespace wavelane {

class VectorSink final : public Sink {
 public:
  explicit VectorSink(Budget& budget) : charge_(budget) {}

  void begin(uint64_t size) override {
    charge_.reserve_more(bytes, size);
    prefer_huge_pages(bytes.data(), size);
  }
  void write(std::span<const uint8_t> more) override {
    bytes.insert(bytes.end(), more.begin(), more.end());
  }

  std::vector<uint8_t> bytes;

 private:
  Charge charge_;
};

}  // namespace wavelane
