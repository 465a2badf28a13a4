// The rules that frame packets as tile-parts, and the bytes that they take. The assembler follows
// them, and rate allocation foretells sizes by them.
#pragma once

#include <bit>
#include <span>
#include <vector>

#include "codestream/stream_spec.hpp"
#include "packets/progression.hpp"

namespace wavelane {

struct TileOutline {
  const Settings* settings;  ///< Those of its own header; never null.
  const TileLayout* layout;  ///< As the main and the own settings make it.
};

/// The main header, all but TLM and PPM.
std::vector<uint8_t> main_markers(const StreamSpec& spec, std::span<const TileOutline> tiles);

/// Packets that follow each other share a tile-part if they have the same key.
struct PartKey {
  size_t volume = 0;
  uint32_t layer = 0;
  uint16_t component = 0;
  uint8_t resolution = 0;

  bool operator==(const PartKey&) const = default;
};

inline bool splits(const TileParts& parts) {
  return parts.by_resolution || parts.by_layer || parts.by_component;
}

inline PartKey part_key(const TileParts& parts, const Resolution& resolution, uint32_t layer,
                        size_t volumes_left) {
  return {splits(parts) ? volumes_left : 0, parts.by_layer ? layer : 0,
          parts.by_component ? resolution.component : uint16_t{0},
          parts.by_resolution ? resolution.index : uint8_t{0}};
}

/// Visits the packets of a tile in their order.
template <class Visit>
void for_each_packet(const TileParts& parts, const TileLayout& layout, const Params& params,
                     Visit&& visit) {
  WorkLimit unlimited(UINT64_MAX);
  PacketOrder order(layout, params, unlimited);
  while (const std::optional<PacketId> packet = order.next()) {
    visit(*packet, part_key(parts, layout.resolutions[packet->resolution], packet->layer,
                            order.volumes_left()));
  }
}

/// Throws unless a tile that has `count` parts may have another.
void check_room_for_part(uint32_t tile, size_t count);

/// The bytes that packets bring to a tile-part.
struct Load {
  uint64_t data = 0;     ///< After SOD. A tile's own markers count here too.
  uint64_t packed = 0;   ///< For PPT or PPM.
  uint64_t lengths = 0;  ///< For PLT.

  Load operator+(const Load& other) const {
    return {data + other.data, packed + other.packed, lengths + other.lengths};
  }
  Load& operator+=(const Load& other) { return *this = *this + other; }
  bool operator==(const Load&) const = default;
  /// It may wrap round, and does so back when it is added.
  Load operator-(const Load& other) const {
    return {data - other.data, packed - other.packed, lengths - other.lengths};
  }
};

class FrameSizes {
 public:
  static constexpr uint64_t kSop = 6;
  static constexpr uint64_t kEph = 2;
  static constexpr uint64_t kEoc = 2;
  static constexpr uint64_t kSotAndSod = 14;
  static constexpr uint64_t kPackedLength = 4;  ///< Nppm.

  /// PLT, PPT and PPM are lists, cut into numbered marker segments. The n-th cut is at n times
  /// `kListStep`, moved back to where a field starts, so the count follows from the size alone.
  static constexpr uint64_t kListStep = 65524;
  static constexpr uint64_t kListOverhead = 5;
  static constexpr uint64_t kMostSegments = 256;

  static uint64_t segments(uint64_t list) { return (list + kListStep - 1) / kListStep; }

  explicit FrameSizes(const StreamSpec& spec)
      : framing_(spec.framing), tile_field_(spec.size.tile_count() > 255 ? 2 : 1) {}

  Load packet(const TileCoding& coding, uint64_t header, uint64_t body) const {
    Load load{body + (coding.may_use_sop ? kSop : 0)};
    (framing_.headers == HeaderPlace::packets ? load.data : load.packed) +=
        header + (coding.uses_eph ? kEph : 0);
    if (framing_.plt) load.lengths = (std::bit_width(load.data | 1) + 6) / 7;
    return load;
  }

  /// Psot.
  uint64_t part(const Load& load) const {
    return kSotAndSod + load.data + list(load.lengths) + list(in_ppt(load));
  }

  /// How many times over a load fills the fields of one tile-part; 0 if it fits.
  uint64_t overflows(const Load& load) const {
    constexpr uint64_t kLongestList = kMostSegments * kListStep + 1;
    return (part(load) >> 32) + load.lengths / kLongestList + in_ppt(load) / kLongestList;
  }

  /// The sizes of Ttlm, and of an entry of TLM.
  uint64_t tile_field() const { return tile_field_; }
  uint64_t tlm_entry() const { return tile_field_ + 4; }

  /// Entries in each TLM segment. FFmpeg refuses over 255, so there are more only if there must be.
  uint64_t tlm_step(uint64_t parts) const {
    return parts <= 255 * kMostSegments ? 255 : kListStep / tlm_entry();
  }
  uint64_t tlm_segments(uint64_t parts) const {
    return (parts + tlm_step(parts) - 1) / tlm_step(parts);
  }

  /// TLM and PPM, for `parts` tile-parts whose loads have `packed` bytes in all.
  uint64_t main_lists(uint64_t parts, uint64_t packed) const {
    const uint64_t tlm = parts * tlm_entry() + tlm_segments(parts) * (kListOverhead + 1);
    return (framing_.tlm ? tlm : 0) +
           (framing_.headers == HeaderPlace::main ? list(parts * kPackedLength + packed) : 0);
  }

 private:
  static uint64_t list(uint64_t bytes) { return bytes + kListOverhead * segments(bytes); }

  uint64_t in_ppt(const Load& load) const {
    return framing_.headers == HeaderPlace::tile_parts ? load.packed : 0;
  }

  Framing framing_;
  uint64_t tile_field_;
};

}  // namespace wavelane
