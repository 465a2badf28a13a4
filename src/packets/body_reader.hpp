// Reads pieces of a tile's packets from the source, and passes over the rest.
#pragma once

#include <span>
#include <vector>

#include "codestream/tile_headers.hpp"

namespace wavelane {

/// Any read throws a `PacketFault` if what it got may be the zeros of an unfinished download.
class BodyReader {
 public:
  BodyReader(const Source& source, std::span<const PartBody> bodies, Budget& budget)
      : source_(source), bodies_(bodies), charge_(budget) {}

  void read(ByteRange range, uint8_t* out);

  /// The start of `range`: at least `least` bytes, if it has as many. Valid until the next call.
  /// `continues` says that a header has used up the last ones.
  std::span<const uint8_t> peek(ByteRange range, size_t least, bool continues = false);
  /// Lets `peek` use bytes that have been read, which begin at `offset`.
  void lend(std::span<const uint8_t> bytes, uint64_t offset);

 private:
  void check_for_zero_fill(ByteRange range, const uint8_t* bytes);

  const Source& source_;
  std::span<const PartBody> bodies_;
  Charge charge_;
  std::vector<bool> checked_;  ///< For each body: a marker follows it.
  std::span<const uint8_t> held_;
  uint64_t held_offset_ = 0;
  std::vector<uint8_t> buffer_;
  uint64_t read_size_ = 0;
  uint64_t peeks_ = 0;  ///< Since the last read.
};

}  // namespace wavelane
