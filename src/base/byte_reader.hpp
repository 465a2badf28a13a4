// The one bounded reader of big-endian fields, for marker segments and boxes.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/fail.hpp"

namespace wavelane {

class ByteReader {
 public:
  /// `offset` is where `bytes` lie in the input, and `what` names them in errors.
  ByteReader(std::span<const uint8_t> bytes, uint64_t offset, std::string_view what)
      : bytes_(bytes), offset_(offset), what_(what) {}

  size_t remaining() const { return bytes_.size(); }
  uint64_t offset() const { return offset_; }

  std::span<const uint8_t> bytes(size_t count) {
    if (count > bytes_.size()) reject("is too short");
    const auto taken = bytes_.first(count);
    bytes_ = bytes_.subspan(count);
    offset_ += count;
    return taken;
  }

  std::span<const uint8_t> rest() { return bytes(remaining()); }

  uint64_t number(size_t size) {
    uint64_t value = 0;
    for (const uint8_t byte : bytes(size)) value = value << 8 | byte;
    return value;
  }

  uint8_t u8() { return uint8_t(number(1)); }
  uint16_t u16() { return uint16_t(number(2)); }
  uint32_t u32() { return uint32_t(number(4)); }
  uint64_t u64() { return number(8); }

  /// Throws an error that reads "the <what> <parts>".
  template <class... Parts>
  [[noreturn]] void reject(const Parts&... parts) const {
    fail_at(offset_, ErrorKind::invalid, "the ", what_, " ", parts...);
  }

 private:
  std::span<const uint8_t> bytes_;
  uint64_t offset_;
  std::string_view what_;
};

}  // namespace wavelane
