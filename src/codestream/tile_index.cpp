// Follows the chain of SOT markers.
#include "codestream/tile_index.hpp"

#include <algorithm>
#include <bitset>

#include "codestream/markers.hpp"

namespace wavelane {
namespace {

constexpr uint64_t kSotSize = 12;
constexpr uint32_t kSotStart = uint32_t{kSot} << 16 | (kSotSize - 2);
constexpr std::string_view kWhat = "tile-part header";

// Packet data holds no marker above 0xFF8F, so a search finds the next tile-part after damage.
uint64_t find_sot(SourceReader& input, uint64_t offset) {
  while (input.has(offset, kSotSize) && input.at(offset, 4, kWhat).u32() != kSotStart) ++offset;
  return offset;
}

// Where a last tile-part with no length ends: at the EOC, which padding may follow.
std::optional<uint64_t> find_final_eoc(SourceReader& input, uint64_t begin) {
  constexpr uint64_t kMostPadding = 256;
  const uint64_t size = std::min(kMostPadding, input.end() - begin);
  const uint64_t start = input.end() - size;
  const auto tail = input.at(start, size, kWhat).rest();
  for (size_t i = tail.size(); i >= 2; --i) {
    if ((tail[i - 2] << 8 | tail[i - 1]) == kEoc) return start + i - 2;
  }
  return std::nullopt;
}

// PPM gives a length, and then that many bytes, for each tile-part in the order of the file.
ByteRange take_packed_headers(std::span<const uint8_t> all, uint64_t& used) {
  if (all.size() - used < 4) return {};
  const uint64_t length = ByteReader(all.subspan(used), 0, "PPM marker segment").u32();
  const uint64_t begin = used + 4;
  used = std::min<uint64_t>(begin + length, all.size());
  return {begin, used};
}

bool by_tile(const TilePart& a, const TilePart& b) { return a.tile < b.tile; }

}  // namespace

TileIndex::TileIndex(const Source& source, const MainHeader& header, Charge& charge) {
  SourceReader input(source, header.tile_parts.end);
  scan(input, header, charge);
  if (!std::is_sorted(parts_.begin(), parts_.end(), by_tile)) {
    std::stable_sort(parts_.begin(), parts_.end(), by_tile);
  }
  for (auto first = parts_.begin(); first != parts_.end();) {
    const auto last = std::upper_bound(first, parts_.end(), *first, by_tile);
    order_parts({first, last});
    first = last;
  }
}

std::span<const TilePart> TileIndex::parts_of(uint32_t tile) const {
  const auto [first, last] =
      std::equal_range(parts_.begin(), parts_.end(), TilePart{.tile = uint16_t(tile)}, by_tile);
  return {first, last};
}

void TileIndex::scan(SourceReader& input, const MainHeader& header, Charge& charge) {
  const uint32_t tile_count = header.size.tile_count();
  uint64_t packed_used = 0;
  uint64_t offset = header.tile_parts.begin;
  while (!input.has(offset, 2) || input.at(offset, 2, kWhat).u16() != kEoc) {
    if (!input.has(offset, kSotSize)) {
      return warnings_.add(input.end(), "the codestream has no EOC marker");
    }
    ByteReader sot = input.at(offset, kSotSize, kWhat);
    const bool marked = sot.u32() == kSotStart;
    TilePart part{.tile = sot.u16()};
    const uint64_t length = sot.u32();
    part.number = sot.u8();
    part.declared_count = sot.u8();
    if (!marked || part.tile >= tile_count || (length != 0 && length < kSotSize)) {
      if (!damage_) damage_ = offset;
      warnings_.add(offset, "there are stray bytes where a tile-part or EOC should be");
      offset = find_sot(input, offset + 1);
      continue;
    }

    part.bytes = {offset + kSotSize, input.end()};
    if (length == 0) {
      const auto eoc = find_final_eoc(input, part.bytes.begin);
      part.bytes.end = eoc.value_or(input.end());
      part.cut = !eoc;
      part.has_length = false;
    } else if (input.has(offset, length)) {
      part.bytes.end = offset + length;
      part.zeros_follow =
          input.has(part.bytes.end, 2) && input.at(part.bytes.end, 2, kWhat).u16() == 0;
    } else {
      warnings_.add(offset, "a tile-part's length runs past the end of the data");
      part.cut = true;
    }
    part.packed_headers = take_packed_headers(header.packed_headers, packed_used);
    charge.reserve_more(parts_, 1);
    parts_.push_back(part);
    offset = part.bytes.end;
  }
  has_eoc_ = true;
}

// Parts are used in the order of their numbers if those are 0 to n - 1, else as they come. But a
// gap in rising numbers, in a tile that declares more parts than it has, is a missing part.
void TileIndex::order_parts(std::span<TilePart> parts) {
  std::bitset<256> seen;
  bool in_order = true;
  bool rising = true;
  for (size_t i = 0; i < parts.size(); ++i) {
    const TilePart& part = parts[i];
    const uint64_t offset = part.bytes.begin - kSotSize;
    if (part.number < parts.size()) seen.set(part.number);
    rising &= i == 0 || part.number > parts[i - 1].number;
    if (part.number != i) {
      in_order = false;
      warnings_.add(offset, "a tile-part's number (TPsot) is wrong or out of order");
    }
    if (part.declared_count != 0 && part.declared_count != parts.size()) {
      warnings_.add(offset, "a tile does not have as many tile-parts as it declares (TNsot)");
    }
  }
  if (!in_order && seen.count() == parts.size()) {
    std::sort(parts.begin(), parts.end(),
              [](const TilePart& a, const TilePart& b) { return a.number < b.number; });
  }
  const auto declares_more = [&](const TilePart& part) {
    return part.declared_count > parts.size();
  };
  if (rising && std::any_of(parts.begin(), parts.end(), declares_more)) {
    for (size_t i = 0; i < parts.size(); ++i) parts[i].lost = parts[i].number != i;
  }
}

}  // namespace wavelane
