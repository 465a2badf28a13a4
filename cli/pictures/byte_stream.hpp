// Reads a source from front to back, as bytes and as the words of a text header.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wavelane/wavelane.hpp"

namespace wavelane::pictures {

/// Throws if `what`, which takes `size` bytes, passes the memory limit.
void require_memory(uint64_t size, std::string_view what, const Limits& limits);

/// Reading past the end throws `ErrorKind::truncated`.
class ByteStream {
 public:
  static constexpr int kEnd = -1;

  explicit ByteStream(const Source& source) : source_(source) {}

  const Source& source() const { return source_; }
  uint64_t position() const { return position_; }
  uint64_t remaining() const { return source_.size() - position_; }
  void require(uint64_t count) const;
  void seek(uint64_t position);

  /// The next byte, or `kEnd`.
  int peek();
  uint8_t get();
  void read(std::span<std::byte> out);
  std::string read_text(size_t count);
  /// An unsigned number of up to 8 bytes.
  uint64_t integer(size_t size, std::endian order);

  /// Skips to the next line end.
  void skip_line();
  /// Skips white space and `#` comments.
  void skip_space();
  /// The next run of letters, digits and underscores, after `skip_space`.
  std::string word();
  /// The next word as a decimal number. `what` names it in an error.
  uint32_t number(std::string_view what);
  /// Passes the white space between a text header and `size` bytes of samples.
  void end_header(uint64_t size);

  /// Reads the samples of `shape`, and checks that they fit its precision.
  Picture read_samples(const Shape& shape, std::endian order, const Limits& limits,
                       Layout layout = Layout::interleaved);
  /// The same for some of its rows, into a packed band.
  void read_samples(const Shape& shape, std::endian order, const ImageView& band);

 private:
  const Source& source_;
  uint64_t position_ = 0;
  uint64_t buffer_start_ = 0;
  std::vector<uint8_t> buffer_;
};

}  // namespace wavelane::pictures
