// Reads the many small pieces of a header from a Source, with few calls to it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/byte_reader.hpp"
#include "wavelane/source.hpp"

namespace wavelane {

class SourceReader {
 public:
  /// Reads nothing at or past `end`.
  SourceReader(const Source& source, uint64_t end) : source_(source), end_(end), horizon_(end) {}

  uint64_t end() const { return end_; }
  bool has(uint64_t offset, uint64_t size) const { return offset <= end_ && size <= end_ - offset; }

  /// From `offset` on, reads only what is asked for.
  void read_ahead_until(uint64_t offset) { horizon_ = std::min(offset, end_); }

  /// A reader of `size` bytes, valid until the next call.
  ByteReader at(uint64_t offset, uint64_t size, std::string_view what) {
    if (!has(offset, size))
      fail_at(end_, ErrorKind::truncated, "the data is cut off in the ", what);
    if (const uint8_t* memory = source_.data()) return {{memory + offset, size}, offset, what};
    if (offset < buffered_.begin || offset + size > buffered_.end) {
      buffered_ = {};
      buffer_.resize(std::min(size + kReadAhead, std::max(horizon_, offset + size) - offset));
      source_.read(offset, buffer_);
      buffered_ = {offset, offset + buffer_.size()};
    }
    return {{buffer_.data() + (offset - buffered_.begin), size}, offset, what};
  }

 private:
  static constexpr uint64_t kReadAhead = 1024;

  const Source& source_;
  uint64_t end_;
  uint64_t horizon_;
  ByteRange buffered_;
  std::vector<uint8_t> buffer_;
};

}  // namespace wavelane
