// Joins the library's small pieces, for a sink whose every call is costly.
#pragma once

#include <functional>
#include <vector>

#include "wavelane/sink.hpp"

namespace wavelane {

class GatheringSink : public Sink {
 public:
  using PassOn = std::function<void(std::span<const uint8_t>)>;

  GatheringSink(size_t size, PassOn pass_on) : size_(size), pass_on_(std::move(pass_on)) {}

  void write(std::span<const uint8_t> bytes) final {
    if (buffer_.size() + bytes.size() > size_) flush();
    if (bytes.size() >= size_) return pass_on_(bytes);
    buffer_.insert(buffer_.end(), bytes.begin(), bytes.end());
  }

  void flush() {
    if (!buffer_.empty()) pass_on_(buffer_);
    buffer_.clear();
  }

 private:
  size_t size_;
  PassOn pass_on_;
  std::vector<uint8_t> buffer_;
};

}  // namespace wavelane
