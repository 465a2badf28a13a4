// Work for a device, written down before any of its memory exists.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "base/rect.hpp"
#include "gpu/device.hpp"

namespace wavelane::gpu {

/// Hands out places in a buffer.
class Extent {
 public:
  uint64_t add(uint64_t bytes) {
    const uint64_t offset = size_;
    size_ = saturating_add(size_, saturating_add(bytes, 15) / 16 * 16);
    return offset;
  }
  uint64_t size() const { return size_; }

 private:
  uint64_t size_ = 0;
};

struct Command {
  const char* stage;
  KernelId kernel;
  uint32_t groups;
  uint64_t items;
  uint32_t count;
};

struct Recording {
  Extent input;
  Extent bands;
  Extent work;
  std::vector<Command> commands;
  /// Each writes its part of `kInput`. They may run at once.
  std::vector<std::function<void(uint8_t* input)>> writers;

  /// Puts a list in `kInput`. It must stay as it is until the recording has run.
  template <class Item>
  uint64_t place(const std::vector<Item>& list) {
    const auto bytes = std::as_bytes(std::span(list));
    const uint64_t offset = input.add(bytes.size());
    writers.emplace_back([bytes, offset](uint8_t* to) {
      std::copy(bytes.begin(), bytes.end(), reinterpret_cast<std::byte*>(to + offset));
    });
    return offset;
  }

  template <class Item>
  void launch(const char* stage, KernelId kernel, uint32_t groups, const std::vector<Item>& items) {
    if (groups > 0)
      commands.push_back({stage, kernel, groups, place(items), uint32_t(items.size())});
  }
};

}  // namespace wavelane::gpu
