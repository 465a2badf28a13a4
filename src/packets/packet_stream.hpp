// A cursor over a tile's packet bytes: tile-parts, SOP and EPH markers, and packed headers.
#pragma once

#include <optional>
#include <span>

#include "codestream/markers.hpp"
#include "codestream/tile_data.hpp"
#include "packets/header_bits.hpp"

namespace wavelane {

class PacketStream {
 public:
  static constexpr size_t kSopSize = 6;

  explicit PacketStream(const TileData& tile)
      : later_(tile.bodies), packed_(tile.packed_headers), has_packed_(tile.has_packed_headers) {}

  /// Moves on to a tile-part that has bytes left. Returns false if there is none.
  bool has_body() {
    while (rest().empty() && !later_.empty()) {
      body_ = later_.front();
      later_ = later_.subspan(1);
      used_ = 0;
    }
    return !rest().empty();
  }

  /// The same, but a packed header needs no body.
  bool has_packet() { return has_body() ? !has_packed_ || !packed_.empty() : !packed_.empty(); }

  bool has_packed_headers() const { return has_packed_; }
  bool has_length() const { return body_.has_length; }
  bool is_cut() const { return body_.cut; }
  size_t later_parts() const { return later_.size(); }
  uint64_t offset() const { return body_.offset + used_; }
  /// What is left of the current tile-part.
  std::span<const uint8_t> rest() const { return body_.bytes.subspan(used_); }

  /// The number in the SOP marker segment that comes next, if one does.
  std::optional<uint16_t> peek_sop() const {
    const auto bytes = rest();
    if (bytes.size() < kSopSize || !starts_with(bytes, kSop)) return std::nullopt;
    return uint16_t(bytes[4] << 8 | bytes[5]);
  }

  bool ends_in_sop() const { return rest().size() < kSopSize && starts_with(rest(), kSop); }

  void skip_rest() { used_ = body_.bytes.size(); }
  void skip_sop() { used_ += kSopSize; }

  /// Moves to the next SOP marker segment. Returns false if there is none.
  bool seek_sop() {
    while (has_packet() && !peek_sop()) ++used_;
    return has_packet();
  }

  /// Goes back to a place in the current tile-part.
  void rewind(uint64_t offset) { used_ = offset - body_.offset; }

  std::span<const uint8_t> header() const { return has_packed_ ? packed_ : rest(); }

  void skip_header(size_t size) {
    if (has_packed_) {
      packed_ = packed_.subspan(size);
    } else {
      used_ += size;
    }
  }

  /// Returns whether there was an EPH marker to pass over.
  bool skip_eph() {
    const bool present = starts_with(header(), kEph);
    if (present) skip_header(2);
    return present;
  }

  const uint8_t* take_body(size_t size) {
    if (size > rest().size())
      throw PacketFault{"a packet runs past the end of its tile-part", true};
    used_ += size;
    return body_.bytes.data() + used_ - size;
  }

  static bool starts_with(std::span<const uint8_t> bytes, Marker marker) {
    return bytes.size() >= 2 && (bytes[0] << 8 | bytes[1]) == marker;
  }

 private:
  std::span<const PacketBytes> later_;
  PacketBytes body_;
  size_t used_ = 0;
  std::span<const uint8_t> packed_;
  bool has_packed_;
};

}  // namespace wavelane
