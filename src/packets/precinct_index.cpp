// Keeps each packet's contributions in the order of their blocks, and searches them by rows.
#include "packets/precinct_index.hpp"

#include <algorithm>

namespace wavelane {

static_assert(kMostPlanes < 1 << 7 && 3 * kMostPlanes < 1 << 9, "an entry's fields are too narrow");

std::array<BandBlocks, 3> precinct_blocks(const TileLayout& layout, const PacketId& precinct) {
  const Resolution& resolution = layout.resolutions[precinct.resolution];
  std::array<BandBlocks, 3> bands;
  size_t count = 0;
  for (uint32_t b = resolution.first_band; b < resolution.end_band(); ++b) {
    const Rect cells = resolution.blocks_in(layout.bands[b], precinct.column, precinct.row);
    bands[b - resolution.first_band] = {cells, count};
    count += cells.area();
  }
  return bands;
}

PrecinctIndex::PrecinctIndex(const TileLayout& layout, const PacketMap& map, PacketId precinct,
                             uint32_t layers, PacketScanner& scanner, Charge& charge)
    : bands_(precinct_blocks(layout, precinct)) {
  charge.grow(packets_, layers);
  PrecinctState state;
  for (precinct.layer = 0; precinct.layer < layers; ++precinct.layer) {
    const PacketScanner::Packet found = map.read(scanner, precinct, state, bands_);
    auto& [entries, offsets] = packets_[precinct.layer];
    const size_t count = found.contributions.size();
    charge.reserve_more(entries, count);
    charge.reserve_more(offsets, (count + kEntriesPerOffset - 1) / kEntriesPerOffset);
    uint64_t offset = found.body.begin;
    for (const Contribution& part : found.contributions) {
      if (entries.size() % kEntriesPerOffset == 0) offsets.push_back(offset);
      entries.push_back({uint32_t(part.block), part.length, part.segment, part.passes, part.planes,
                         part.first_plane, part.ht});
      offset += part.length;
    }
    memory_ += sizeof(Packet) + count * sizeof(Entry) + offsets.size() * sizeof(uint64_t);
  }
  scanner.close(state);
}

void PrecinctIndex::crop(KeptBands kept, uint32_t layers, BlockTable& table, Charge& charge,
                         WorkLimit& work) const {
  for (size_t b = 0; b < bands_.size(); ++b) {
    if (bands_[b].cells.empty()) continue;
    const Rect cells = bands_[b].cells & kept[b].cells;
    if (cells.empty()) continue;
    for (const Packet& packet : std::span(packets_).first(layers)) {
      work.spend(packet.entries.empty() ? 1 : cells.area());
      for (int64_t row = cells.y0; row < cells.y1 && !packet.entries.empty(); ++row) {
        copy_row(packet, bands_[b].index_of(cells.x0, row), size_t(cells.width()),
                 kept[b].index_of(cells.x0, row), table, charge);
      }
    }
  }
}

void PrecinctIndex::copy_row(const Packet& packet, size_t first, size_t count, size_t destination,
                             BlockTable& table, Charge& charge) {
  const auto& [entries, offsets] = packet;
  const auto start =
      size_t(std::ranges::lower_bound(entries, first, {}, &Entry::block) - entries.begin());
  if (start == entries.size()) return;
  uint64_t offset = offsets[start / kEntriesPerOffset];
  for (size_t i = start - start % kEntriesPerOffset;
       i < entries.size() && entries[i].block < first + count; offset += entries[i++].length) {
    const Entry& entry = entries[i];
    if (i < start) continue;
    add_contribution(
        {destination + (entry.block - first), entry.length, uint16_t(entry.segment),
         uint16_t(entry.passes), uint8_t(entry.planes), uint8_t(entry.first_plane), entry.ht != 0},
        offset, table, charge);
  }
}

}  // namespace wavelane
