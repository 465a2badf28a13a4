// Reads tile-part headers and bodies.
#include "codestream/tile_data.hpp"

#include "codestream/markers.hpp"

namespace wavelane {
namespace {

// Returns where the packets begin.
uint64_t read_part_header(SourceReader& input, const MainHeader& header, const TilePart& part,
                          TileData& tile, Charge& charge, Warnings& warnings) {
  if (part.bytes.size() == 0) return part.bytes.end;  // Psot is 12: there is not even an SOD.
  MarkerCursor markers(input, part.bytes.begin, "tile-part header");
  PackedHeaders packed;
  for (uint16_t marker = markers.peek(); marker != kSod; marker = markers.peek()) {
    if (marker == kPpt) {
      packed.read(markers.take(), charge);
    } else {
      tile.settings.read(marker, markers.take(), header.size.components.size(), warnings);
    }
    if (markers.offset() + 2 > part.bytes.end && !part.cut) {
      fail_at(part.bytes.end, ErrorKind::invalid, "a tile-part's header runs past its end");
    }
  }
  tile.has_packed_headers |= packed.present();
  packed.append_to(tile.packed_headers, charge);
  return std::min(markers.offset() + 2, part.bytes.end);
}

// An interrupted download into a file of full size leaves zeros, which would read as empty packets.
// They run on over the next marker; with no length to say where that is, a long run gives them
// away.
void drop_zero_fill(const TilePart& part, PacketBytes& body) {
  if (!part.zeros_follow && (part.has_length || !part.cut)) return;
  const auto last =
      std::find_if(body.bytes.rbegin(), body.bytes.rend(), [](uint8_t byte) { return byte != 0; });
  const auto zeros = size_t(last - body.bytes.rbegin());
  if (zeros < (part.zeros_follow ? 2 : 16)) return;
  body.bytes = body.bytes.first(body.bytes.size() - zeros);
  body.cut = true;
}

}  // namespace

void TileData::read(const Source& source, const MainHeader& header, std::span<const TilePart> parts,
                    BufferPool& pool, Budget& budget, Charge& charge, Warnings& warnings) {
  base = source.data();
  if (base == nullptr) {
    uint64_t total = 0;
    for (const TilePart& part : parts) total += part.bytes.size();
    copy = pool.take(total, budget);
    base = copy.data();
  }
  has_packed_headers = header.has_packed_headers;
  bodies.reserve(parts.size());

  SourceReader input(source, header.tile_parts.end);
  uint8_t* free = copy.data();
  for (const TilePart& part : parts) {
    may_lack_parts |= part.declared_count > parts.size();
    if (part.lost) return;
    misnumbered |= part.number != bodies.size();
    uint64_t begin = 0;
    try {
      begin = read_part_header(input, header, part, *this, charge, warnings);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::truncated) throw;
      return;  // The packet reader finds out whether the request needs what is missing.
    }
    const auto packed = header.packed_headers.begin();
    charge.reserve_more(packed_headers, part.packed_headers.size());
    packed_headers.insert(packed_headers.end(), packed + ptrdiff_t(part.packed_headers.begin),
                          packed + ptrdiff_t(part.packed_headers.end));

    const size_t size = part.bytes.end - begin;
    const uint8_t* start = free != nullptr ? free : base + begin;
    if (free != nullptr) source.read(begin, {std::exchange(free, free + size), size});
    bodies.push_back({{start, size}, begin, part.cut, part.has_length});
    drop_zero_fill(part, bodies.back());
  }
}

}  // namespace wavelane
