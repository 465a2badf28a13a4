// Writes a file as a step that can be followed and cancelled.
#pragma once

#include <algorithm>

#include "base/progress.hpp"
#include "wavelane/sink.hpp"

namespace wavelane {

class ProgressSink final : public Sink {
 public:
  ProgressSink(Sink& out, ProgressMeter& progress) : out_(out), progress_(progress) {}

  void begin(uint64_t size) override {
    progress_.begin("write", size);
    left_ = size;
    out_.begin(size);
  }

  void write(std::span<const uint8_t> bytes) override {
    constexpr size_t kMostAtOnce = 16 << 20;
    while (!bytes.empty()) {
      const size_t size = std::min(bytes.size(), kMostAtOnce);
      out_.write(bytes.first(size));
      bytes = bytes.subspan(size);
      progress_.advance(size);
      (left_ -= size) == 0 ? progress_.end() : progress_.poll();
    }
  }

 private:
  Sink& out_;
  ProgressMeter& progress_;
  uint64_t left_ = 0;
};

}  // namespace wavelane
