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

/// The bytes from `begin` up to `end`.
struct ByteRange {
  uint64_t begin = 0;
  uint64_t end = 0;

  uint64_t size() const { return end - begin; }
};

class SourceReader {
 public:
  /// Reads nothing at or past `end`.
  SourceReader(const Source& source, uint64_t end) : source_(source), end_(end) {}

  uint64_t end() const { return end_; }
  bool has(uint64_t offset, uint64_t size) const { return offset <= end_ && size <= end_ - offset; }

  /// A reader of `size` bytes, valid until the next call.
  ByteReader at(uint64_t offset, uint64_t size, std::string_view what) {
    if (!has(offset, size))
      fail_at(end_, ErrorKind::truncated, "the data is cut off in the ", what);
    if (const uint8_t* memory = source_.data()) return {{memory + offset, size}, offset, what};
    if (offset < buffered_.begin || offset + size > buffered_.end) {
      buffered_ = {};
      buffer_.resize(std::min(std::max(size, kReadAhead), end_ - offset));
      source_.read(offset, buffer_);
      buffered_ = {offset, offset + buffer_.size()};
    }
    return {{buffer_.data() + (offset - buffered_.begin), size}, offset, what};
  }

 private:
  static constexpr uint64_t kReadAhead = 1024;

  const Source& source_;
  uint64_t end_;
  ByteRange buffered_;
  std::vector<uint8_t> buffer_;
};

}  // namespace wavelane
