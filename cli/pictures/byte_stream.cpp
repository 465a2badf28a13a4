// Bounded reading of the headers and samples of the simple picture formats.
#include "pictures/byte_stream.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "pictures/channels.hpp"
#include "pictures/rows.hpp"
#include "pictures/text.hpp"

namespace wavelane::pictures {

void require_memory(uint64_t size, std::string_view what, const Limits& limits) {
  if (size <= limits.max_memory) return;
  fail(ErrorKind::limit, what, " needs more than the memory limit of ", limits.max_memory,
       " bytes");
}

void ByteStream::require(uint64_t count) const {
  if (count <= remaining()) return;
  fail(ErrorKind::truncated, "the file is cut off: it lacks at least ",
       counted(count - remaining(), "byte"));
}

void ByteStream::seek(uint64_t position) {
  position_ = 0;
  require(position);
  position_ = position;
}

int ByteStream::peek() {
  constexpr uint64_t kBufferSize = 16 << 10;
  if (remaining() == 0) return kEnd;
  if (position_ < buffer_start_ || position_ >= buffer_start_ + buffer_.size()) {
    buffer_start_ = position_;
    buffer_.resize(std::min(kBufferSize, remaining()));
    source_.read(position_, buffer_);
  }
  return buffer_[position_ - buffer_start_];
}

uint8_t ByteStream::get() {
  require(1);
  const int byte = peek();
  ++position_;
  return byte;
}

void ByteStream::read(std::span<std::byte> out) {
  require(out.size());
  source_.read(position_, {reinterpret_cast<uint8_t*>(out.data()), out.size()});
  position_ += out.size();
}

std::string ByteStream::read_text(size_t count) {
  require(count);
  std::string characters(count, '\0');
  read(std::as_writable_bytes(std::span(characters)));
  return characters;
}

uint64_t ByteStream::integer(size_t size, std::endian order) {
  uint64_t value = 0;
  for (size_t i = 0; i < size; ++i) {
    value |= uint64_t{get()} << 8 * (order == std::endian::little ? i : size - 1 - i);
  }
  return value;
}

void ByteStream::skip_line() {
  while (peek() != kEnd && peek() != '\n' && peek() != '\r') ++position_;
}

void ByteStream::skip_space() {
  while (peek() == '#' || std::isspace(peek()) != 0) {
    if (get() == '#') skip_line();
  }
}

std::string ByteStream::word() {
  constexpr size_t kLongestWord = 64;
  skip_space();
  require(1);
  std::string characters;
  while (peek() == '_' || std::isalnum(peek()) != 0) {
    characters += char(get());
    if (characters.size() > kLongestWord) fail(ErrorKind::invalid, "a word is too long");
  }
  return characters;
}

uint32_t ByteStream::number(std::string_view what) {
  const std::string digits = word();
  const char* const end = digits.data() + digits.size();
  uint32_t value = 0;
  const auto [stop, error] = std::from_chars(digits.data(), end, value);
  if (error != std::errc() || stop != end) {
    throw Error(ErrorKind::invalid, text(what, " is not a whole number below 2^32"),
                position_ - digits.size());
  }
  return value;
}

void ByteStream::end_header(uint64_t size) {
  // The formats ask for one byte of white space, and a sample may look like more of it. So the
  // blanks, comment or CR before a line feed count as header only if the samples still fit.
  const uint64_t start = position_;
  while (peek() == ' ' || peek() == '\t') ++position_;
  if (peek() == '#') skip_line();
  if (peek() == '\r') ++position_;
  if (peek() != '\n' || remaining() <= size) position_ = start;
  if (std::isspace(get()) == 0) {
    throw Error(ErrorKind::invalid, "no white space follows the header", start);
  }
}

Picture ByteStream::read_samples(const Shape& shape, std::endian order, const Limits& limits,
                                 Layout layout) {
  require(packed_size(shape));
  Picture picture = allocate(shape, limits, layout);
  read_samples(shape, order, picture.view());
  return picture;
}

void ByteStream::read_samples(const Shape& shape, std::endian order, const ImageView& band) {
  constexpr size_t kPieceSize = size_t{256} << 10;  // Still in the cache for the change of order.
  for (std::span rest = bytes_of(band); !rest.empty();) {
    const std::span piece = rest.first(std::min(kPieceSize, rest.size()));
    read(piece);
    convert_order(piece, size_of(shape.sample_type), order);
    rest = rest.subspan(piece.size());
  }
  if (!samples_fit(shape, band)) {
    fail(ErrorKind::invalid, "a sample lies outside the range of ", shape.channels[0].precision,
         " bits");
  }
}

}  // namespace wavelane::pictures
