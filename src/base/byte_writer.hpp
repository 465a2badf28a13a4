// The one writer of big-endian fields, for marker segments and boxes.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/fail.hpp"

namespace wavelane {

/// Appends to a vector. A value that does not fit its field is an error, never cut short.
class ByteWriter {
 public:
  explicit ByteWriter(std::vector<uint8_t>& out) : out_(out) {}

  size_t size() const { return out_.size(); }

  void bytes(std::span<const uint8_t> data) { out_.insert(out_.end(), data.begin(), data.end()); }
  void bytes(std::string_view data) { out_.insert(out_.end(), data.begin(), data.end()); }

  void number(uint64_t value, size_t size) {
    out_.resize(out_.size() + size);
    set(out_.size() - size, value, size);
  }

  void u8(uint64_t value) { number(value, 1); }
  void u16(uint64_t value) { number(value, 2); }
  void u32(uint64_t value) { number(value, 4); }
  void u64(uint64_t value) { number(value, 8); }

  /// Rewrites a field, such as a length that was not known at first.
  void set(size_t offset, uint64_t value, size_t size) {
    if (size < 8 && value >> 8 * size != 0) {
      fail(ErrorKind::limit, "the value ", value, " is over the limit of a ", size, "-byte field");
    }
    for (size_t i = size; i-- > 0; value >>= 8) out_[offset + i] = uint8_t(value);
  }

 private:
  std::vector<uint8_t>& out_;
};

}  // namespace wavelane
