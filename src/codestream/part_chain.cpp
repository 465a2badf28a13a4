// Steps from one SOT marker to the next, by their lengths or by TLM.
#include "codestream/part_chain.hpp"

#include <algorithm>

#include "codestream/markers.hpp"

namespace wavelane {
namespace {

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

// PPM and PLM give a size, and then that many bytes, for each tile-part in the order of the file.
ByteRange take_share(std::span<const uint8_t> all, size_t width, uint64_t& used) {
  if (all.size() - used < width) return {};
  const uint64_t size = ByteReader(all.subspan(used), 0, "main header").number(width);
  const uint64_t begin = used + width;
  used = std::min<uint64_t>(begin + size, all.size());
  return {begin, used};
}

}  // namespace

std::optional<Sot> read_sot(SourceReader& input, uint64_t offset) {
  ByteReader bytes = input.at(offset, kSotSize, kWhat);
  if (bytes.u32() != kSotStart) return std::nullopt;
  return Sot{bytes.u16(), bytes.u32(), bytes.u8(), bytes.u8()};
}

std::optional<TilePart> PartChain::next() {
  while (!input_.has(offset_, 2) || input_.at(offset_, 2, kWhat).u16() != kEoc) {
    if (!input_.has(offset_, kSotSize)) {
      warnings_.add(input_.end(), "the codestream has no EOC marker");
      return std::nullopt;
    }
    const std::optional<Sot> sot = read_sot(input_, offset_);
    if (sot && sot->tile < tile_count_ && (sot->length == 0 || sot->length >= kSotSize)) {
      return take(*sot);
    }
    if (!damage_) damage_ = offset_;
    warnings_.add(offset_, "there are stray bytes where a tile-part or EOC should be");
    offset_ = find_sot(input_, offset_ + 1);
  }
  has_eoc_ = true;
  return std::nullopt;
}

TilePart PartChain::take(const Sot& sot) {
  TilePart part{.bytes = {offset_ + kSotSize, input_.end()},
                .tile = sot.tile,
                .number = sot.number,
                .declared_count = sot.count};
  if (sot.length == 0) {
    const auto eoc = find_final_eoc(input_, part.bytes.begin);
    part.bytes.end = eoc.value_or(input_.end());
    part.cut = !eoc;
    part.has_length = false;
  } else if (input_.has(offset_, sot.length)) {
    part.bytes.end = offset_ + sot.length;
    part.zeros_follow =
        input_.has(part.bytes.end, 2) && input_.at(part.bytes.end, 2, kWhat).u16() == 0;
  } else {
    warnings_.add(offset_, "a tile-part's length runs past the end of the data");
    part.cut = true;
  }
  part.packed_headers = take_share(header_.packed_headers, 4, packed_used_);
  part.packet_lengths = take_share(header_.packet_lengths, 1, lengths_used_);
  offset_ = part.bytes.end;
  return part;
}

std::vector<TilePart> listed_parts(const MainHeader& header, Charge& charge) {
  std::vector<TilePart> parts;
  // Nothing would show that a part had been given another's packed headers.
  if (header.has_packed_headers) return parts;
  charge.reserve_more(parts, header.listed_parts.size());
  const uint32_t tile_count = header.size.tile_count();
  const uint64_t end = header.tile_parts.end;
  uint64_t offset = header.tile_parts.begin;
  uint64_t lengths_used = 0;
  for (const auto& [tile, length] : header.listed_parts) {
    if (tile >= tile_count || length < kSotSize) return {};
    parts.push_back({.bytes = {offset + kSotSize, offset + length},
                     .packet_lengths = take_share(header.packet_lengths, 1, lengths_used),
                     .tile = uint16_t(tile),
                     .cut = offset + length > end,
                     .zeros_follow = offset + length + 2 <= end,
                     .listed = true});
    offset += length;
  }
  return parts;
}

bool zeros_follow(const Source& source, const TilePart& part) {
  if (!part.listed || !part.zeros_follow) return part.zeros_follow;
  return SourceReader(source, part.bytes.end + 2).at(part.bytes.end, 2, kWhat).u16() == 0;
}

}  // namespace wavelane
