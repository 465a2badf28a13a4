// Splits tiles into tile-parts, and adds the segments that point into them (T.800 A.4 and A.7).
#include "writer/codestream.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "writer/tile_packets.hpp"
#include "writer/transform.hpp"

namespace wavelane::writer {
namespace {

Bytes bytes_of(const Header& header) {
  Bytes bytes;
  for (const Segment& segment : header) append(bytes, segment.bytes());
  return bytes;
}

// Adds numbered segments that each hold `prefix` and whole records: small segments, so that even
// small streams have several, but never more than their one-byte index can count.
void add_series(Header& header, Marker marker, const Bytes& prefix,
                const std::vector<Bytes>& records) {
  size_t total = 0;
  for (const Bytes& record : records) total += record.size();
  const size_t full_size = std::max<size_t>(40, total / 200);
  int count = 0;
  for (const Bytes& record : records) {
    if (count == 0 || header.back().body.size() >= full_size) {
      header.push_back({marker, join({u8(count++), prefix})});
    }
    append(header.back().body, record);
  }
}

// Seven bits a byte; the top bit says that more follow.
Bytes packet_length(size_t length) {
  Bytes bytes = u8(length & 0x7F);
  while ((length >>= 7) > 0) bytes.insert(bytes.begin(), 0x80 | (length & 0x7F));
  return bytes;
}

void split_tile(std::vector<TilePart>& parts, int tile, const Header& header,
                const std::vector<Packet>& packets, int count, Random& random) {
  auto start = packets.begin();
  for (int index = 0; index < count; ++index) {
    const int64_t left = packets.end() - start;
    const auto end = start + (index + 1 == count ? left : random.between(left / count, left / 2));
    parts.push_back({tile, index, count, index == 0 ? header : Header{}, {start, end}});
    start = end;
  }
}

// Shuffles the tile-parts, but keeps those of each tile in order.
void interleave(std::vector<TilePart>& parts, int parts_per_tile, Random& random) {
  std::vector<int> tiles(parts.size());
  for (size_t i = 0; i < parts.size(); ++i) {
    tiles[i] = parts[i].tile;
    std::swap(tiles[i], tiles[random.between(0, i)]);
  }
  std::vector<int> taken(parts.size() / parts_per_tile);
  std::vector<TilePart> shuffled;
  shuffled.reserve(parts.size());
  for (const int tile : tiles) shuffled.push_back(parts[tile * parts_per_tile + taken[tile]++]);
  parts = shuffled;
}

void pack_headers(Codestream& stream, PacketHeaders place) {
  std::vector<Bytes> main_records;
  for (TilePart& part : stream.parts) {
    std::vector<Bytes> headers;
    size_t size = 0;
    for (Packet& packet : part.packets) {
      size += packet.header.size();
      headers.push_back(std::exchange(packet.header, {}));
    }
    if (place == PacketHeaders::ppt) {
      add_series(part.header, Marker::ppt, {}, headers);
    } else {
      main_records.push_back(u32(size));
      main_records.insert(main_records.end(), headers.begin(), headers.end());
    }
  }
  add_series(stream.header, Marker::ppm, {}, main_records);
}

void add_plt(TilePart& part) {
  std::vector<Bytes> lengths;
  lengths.reserve(part.packets.size());
  for (const Packet& packet : part.packets) lengths.push_back(packet_length(packet.size()));
  add_series(part.header, Marker::plt, {}, lengths);
}

void add_tlm(Codestream& stream) {
  std::vector<Bytes> lengths;
  lengths.reserve(stream.parts.size());
  for (const TilePart& part : stream.parts) {
    lengths.push_back(join({u16(part.tile), u32(part.bytes().size())}));
  }
  add_series(stream.header, Marker::tlm, u8(0x60), lengths);
}

}  // namespace

Bytes TilePart::bytes() const {
  Bytes rest = join({bytes_of(header), bytes_of(Marker::sod)});
  for (const Packet& packet : packets)
    append(rest, join({packet.start, packet.header, packet.body}));
  const Segment start{Marker::sot, join({u16(tile), u32(stated_length.value_or(12 + rest.size())),
                                         u8(index), u8(count)})};
  return join({start.bytes(), rest});
}

Bytes Codestream::header_bytes() const { return join({bytes_of(Marker::soc), bytes_of(header)}); }

Bytes Codestream::bytes() const {
  Bytes all = header_bytes();
  for (const TilePart& part : parts) append(all, part.bytes());
  append(all, ending);
  return all;
}

Codestream write_codestream(Settings settings, const Pixels& pixels) {
  const std::vector<Tile> tiles = transform(settings, pixels);
  settings.guard_bits = std::max(settings.guard_bits, guard_bits_needed(tiles));
  if (settings.guard_bits > 7) throw std::range_error("the coefficients need too many guard bits");

  Random random(settings.seed);
  Codestream stream{main_header(settings)};
  for (size_t i = 0; i < tiles.size(); ++i) {
    split_tile(stream.parts, i, tile_header(settings, *tiles[i].coding),
               write_packets(settings, tiles[i], random), settings.tile_parts, random);
  }
  if (settings.interleave_tiles) interleave(stream.parts, settings.tile_parts, random);
  if (settings.packet_headers != PacketHeaders::in_packets) {
    pack_headers(stream, settings.packet_headers);
  }
  if (settings.plt) std::for_each(stream.parts.begin(), stream.parts.end(), add_plt);
  if (settings.tlm) add_tlm(stream);
  return stream;
}

}  // namespace wavelane::writer
