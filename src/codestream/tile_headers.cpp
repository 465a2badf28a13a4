// Reads tile-part headers.
#include "codestream/tile_headers.hpp"

#include "codestream/markers.hpp"

namespace wavelane {
namespace {

void append_share(const std::vector<uint8_t>& all, ByteRange share, std::vector<uint8_t>& out,
                  Charge& charge) {
  charge.reserve_more(out, share.size());
  out.insert(out.end(), all.begin() + ptrdiff_t(share.begin), all.begin() + ptrdiff_t(share.end));
}

TilePart confirmed(SourceReader& input, TilePart part) {
  if (!part.listed) return part;
  const std::optional<Sot> sot = read_sot(input, part.start());
  if (!sot || sot->tile != part.tile || sot->number != part.number ||
      sot->length != kSotSize + part.bytes.size()) {
    fail_at(part.start(), ErrorKind::invalid, "a tile-part is not what TLM says");
  }
  part.declared_count = sot->count;
  return part;
}

// Returns where the packets begin.
uint64_t read_part_header(SourceReader& input, const MainHeader& header, const TilePart& part,
                          bool with_lengths, TileHeaders& tile, Charge& charge,
                          Warnings& warnings) {
  if (part.bytes.size() == 0) return part.bytes.end;  // Psot is 12: there is not even an SOD.
  MarkerCursor markers(input, part.bytes.begin, "tile-part header");
  PackedHeaders packed;
  HintSeries plt;
  const size_t earlier_lengths = tile.packet_lengths.size();
  for (uint16_t marker = markers.peek(); marker != kSod; marker = markers.peek()) {
    if (marker == kPpt) {
      packed.read(markers.take(), charge);
    } else if (marker == kPlt && with_lengths) {
      plt.append(markers.take(), tile.packet_lengths, charge);
    } else {
      tile.settings.read(marker, markers.take(), header.size.components.size(), warnings);
    }
    if (markers.offset() + 2 > part.bytes.end && !part.cut) {
      fail_at(part.bytes.end, ErrorKind::invalid, "a tile-part's header runs past its end");
    }
  }
  if (!plt.is_sound()) tile.packet_lengths.resize(earlier_lengths);
  if (with_lengths && tile.packet_lengths.size() == earlier_lengths) {
    append_share(header.packet_lengths, part.packet_lengths, tile.packet_lengths, charge);
  }
  tile.has_packed_headers |= packed.present();
  packed.append_to(tile.packed_headers, charge);
  return std::min(markers.offset() + 2, part.bytes.end);
}

}  // namespace

TileHeaders::TileHeaders(const Source& source, const MainHeader& header,
                         std::span<const TilePart> parts, bool with_lengths, Charge& charge,
                         Warnings& warnings)
    : has_packed_headers(header.has_packed_headers) {
  charge.reserve_more(bodies, parts.size());
  SourceReader input(source, header.tile_parts.end);
  for (const TilePart& given : parts) {
    input.read_ahead_until(given.bytes.end);
    const TilePart part = confirmed(input, given);
    may_lack_parts |= part.declared_count > parts.size();
    if (part.declared_count != 0 && part.declared_count < parts.size()) {
      warnings.add(part.start(), kWrongPartCount);
    }
    if (part.lost) return;
    misnumbered |= part.number != bodies.size();
    const size_t earlier_lengths = packet_lengths.size();
    uint64_t begin = 0;
    try {
      begin = read_part_header(input, header, part, with_lengths, *this, charge, warnings);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::truncated) throw;
      return;  // The packet reader finds out whether the request needs what is missing.
    }
    append_share(header.packed_headers, part.packed_headers, packed_headers, charge);
    bodies.push_back({part, {begin, part.bytes.end}, {earlier_lengths, packet_lengths.size()}});
  }
}

}  // namespace wavelane
