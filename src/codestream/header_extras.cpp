// Walks the main and tile-part headers for comments, registration, lengths and capabilities.
#include "codestream/header_extras.hpp"

#include <bit>

#include "codestream/marker_writer.hpp"

namespace wavelane {
namespace {

// CAP has a field for each part that it names, in their order.
bool allows_several_sets(ByteReader capabilities) {
  const uint32_t parts = capabilities.u32();
  if ((parts & kPart15) == 0) return false;
  capabilities.bytes(2 * size_t(std::popcount(parts / kPart15) - 1));
  return (capabilities.u16() & kSeveralSets) != 0;
}

// Offsets are in sample spacings, which grow while the first sample stays where it is.
std::vector<uint8_t> reduced_registration(ByteReader segment, int reduce) {
  std::vector<uint8_t> offsets;
  while (segment.remaining() >= 2) ByteWriter(offsets).u16(uint64_t{segment.u16()} >> reduce);
  return offsets;
}

}  // namespace

HeaderExtras::HeaderExtras(const Source& source, uint64_t start, const MainHeader& header,
                           int reduce, Budget& budget, Warnings& losses)
    : input_(source, header.tile_parts.end), reduce_(reduce), charge_(budget), losses_(losses) {
  MarkerCursor markers(input_, start + 2, "main header");
  for (uint16_t marker = markers.peek(); marker != kSot && marker != kEoc;
       marker = markers.peek()) {
    take(marker, markers.take());
  }
}

void HeaderExtras::add_tile(std::span<const TilePart> parts) {
  for (const TilePart& part : parts) {
    interleaved |= std::exchange(last_part_, part.bytes.begin) > part.bytes.begin;
    if (part.bytes.size() == 0) continue;
    bool has_plt = false;
    bool has_ppt = false;
    MarkerCursor markers(input_, part.bytes.begin, "tile-part header");
    for (uint16_t marker = markers.peek(); marker != kSod; marker = markers.peek()) {
      has_plt |= marker == kPlt;
      has_ppt |= marker == kPpt;
      if (marker == kCom) losses_.add(markers.offset(), "tiles' comments move to the main header");
      take(marker, markers.take());
    }
    const bool has_body = markers.offset() + 2 < part.bytes.end;
    part_lacks_plt |= has_body && !has_plt;
    part_lacks_ppt |= has_body && !has_ppt;
  }
}

void HeaderExtras::take(uint16_t marker, ByteReader segment) {
  switch (marker) {
    case kCom: keep(marker, segment.rest()); break;
    case kCrg: keep(marker, reduced_registration(segment, reduce_)); break;
    case kCap: several_ht_sets = allows_several_sets(segment); break;
    case kTlm: framing.tlm = true; break;
    case kPlt: framing.plt = true; break;
    case kPlm: has_plm = true; break;
    case kPpm: framing.headers = HeaderPlace::main; break;
    case kPpt: framing.headers = HeaderPlace::tile_parts; break;
    case kPrf:
    case kCpf: names_profile = true; break;
    case kSiz:
    case kCod:
    case kCoc:
    case kQcd:
    case kQcc:
    case kRgn:
    case kPoc: break;
    default: losses_.add(segment.offset() - 4, "an unknown marker segment is left out");
  }
}

void HeaderExtras::keep(uint16_t marker, std::span<const uint8_t> parameters) {
  charge_.reserve_more(segments, 4 + parameters.size());
  ByteWriter out(segments);
  write_segment(out, Marker(marker), [&] { out.bytes(parameters); });
}

}  // namespace wavelane
