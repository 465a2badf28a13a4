// The tile-parts of a codestream in the order of the file (T.800 A.4.2).
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "codestream/main_header.hpp"

namespace wavelane {

constexpr uint64_t kSotSize = 12;
constexpr std::string_view kWrongPartCount =
    "a tile does not have as many tile-parts as it declares (TNsot)";

struct Sot {
  uint16_t tile;
  uint32_t length;
  uint8_t number;
  uint8_t count;
};

/// Nothing if there is no SOT marker segment at `offset`.
std::optional<Sot> read_sot(SourceReader& input, uint64_t offset);

struct TilePart {
  ByteRange bytes;           ///< What follows the SOT segment, as far as the data goes.
  ByteRange packed_headers;  ///< Its share of `MainHeader::packed_headers`,
  ByteRange packet_lengths;  ///< and of `MainHeader::packet_lengths`.
  uint16_t tile = 0;
  uint8_t number = 0;          ///< TPsot.
  uint8_t declared_count = 0;  ///< TNsot; 0 if not given.
  bool cut = false;            ///< The data may end before this part does.
  bool has_length = true;      ///< Psot is not 0.
  bool zeros_follow = false;   ///< Where the next marker should be. If `listed`, they only may.
  bool lost = false;           ///< An earlier part of its tile is missing, so it cannot be read.
  bool listed = false;         ///< Only TLM says that it is there.

  uint64_t start() const { return bytes.begin - kSotSize; }
};

/// Settles `TilePart::zeros_follow`, with a read if need be.
bool zeros_follow(const Source& source, const TilePart& part);

/// What TLM claims, without the parts' numbers. Empty if there is no TLM that could be right.
std::vector<TilePart> listed_parts(const MainHeader& header, Charge& charge);

/// Follows the SOT markers themselves. A step that throws can be taken again.
class PartChain {
 public:
  PartChain(const Source& source, const MainHeader& header)
      : header_(header),
        tile_count_(header.size.tile_count()),
        input_(source, header.tile_parts.end),
        offset_(header.tile_parts.begin) {}

  /// Nothing after the last.
  std::optional<TilePart> next();

  const std::vector<Warning>& warnings() const { return warnings_.list(); }
  /// Where the chain is first broken by something other than the end of the data.
  std::optional<uint64_t> damage() const { return damage_; }
  bool has_eoc() const { return has_eoc_; }

 private:
  TilePart take(const Sot& sot);

  const MainHeader& header_;
  uint32_t tile_count_;
  SourceReader input_;
  uint64_t offset_;
  uint64_t packed_used_ = 0;
  uint64_t lengths_used_ = 0;
  Warnings warnings_;
  std::optional<uint64_t> damage_;
  bool has_eoc_ = false;
};

}  // namespace wavelane
