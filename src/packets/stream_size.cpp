// Adds up the sizes of tile-parts as the assembler would cut them.
#include "packets/stream_size.hpp"

#include "codestream/marker_writer.hpp"

namespace wavelane {

StreamSize::StreamSize(const CodedImage& image, const PacketCoder& coder, int end_resolution,
                       Budget& budget)
    : coder_(coder),
      sizes_(image.spec),
      coding_(image.spec.settings.tile.value()),
      has_lists_(image.spec.framing.plt || image.spec.framing.headers != HeaderPlace::packets),
      charge_(budget),
      fixed_(main_markers(image.spec, outlines_of(image)).size() + FrameSizes::kEoc) {
  const auto uncounted = uint32_t(image.spec.size.components.size());
  charge_.grow(components_, uncounted + 1);
  charge_.reserve_more(packets_, coder.precincts().size());
  for (const PacketCoder::Precinct& precinct : coder.precincts()) {
    const Resolution& at = image.tiles[precinct.tile].layout.resolutions[precinct.resolution];
    packets_.push_back({{}, at.index < end_resolution ? at.component : uncounted});
  }
  if (splits(image.spec.framing.tile_parts)) {
    charge_.grow(part_numbers_, packets_.size() * coding_.layers);
  }
  for (uint32_t tile = 0; tile < image.tiles.size(); ++tile) cut_tile(image, tile);
  find_least_sizes();
  for (uint32_t tile = 0; tile < image.tiles.size(); ++tile) {
    parts_[first_parts_[tile]].own.data =
        tile_markers(image.spec, image.tiles[tile].settings).size();
  }
}

void StreamSize::cut_tile(const CodedImage& image, uint32_t tile) {
  const CodedTile& coded = image.tiles[tile];
  const size_t first = charge_.grow(parts_, 1);
  first_parts_[charge_.grow(first_parts_, 1)] = first;
  parts_[first] = {.tile = tile, .first_layer = 0};
  parts_[first].own.data = tile_markers(image.spec, coded.settings).size();
  if (part_numbers_.empty()) return;

  bool is_first = true;
  const auto place = [&](const PacketId& packet, const PartKey& key) {
    const uint32_t precinct = coder_.precinct_of(tile, packet);
    if (std::exchange(is_first, false)) {
      parts_.back().key = key;
      parts_.back().component = component_of(precinct);
    } else if (key != parts_.back().key) {
      check_room_for_part(tile, parts_.size() - first);
      parts_[charge_.grow(parts_, 1)] = {key, tile, component_of(precinct)};
    }
    parts_.back().first_layer = std::min(parts_.back().first_layer, packet.layer);
    part_numbers_[packet.layer * packets_.size() + precinct] = uint8_t(parts_.size() - 1 - first);
  };
  for_each_packet(image.spec.framing.tile_parts, coded.layout, image.params_of(coded), place);
}

// A dry run through all layers.
void StreamSize::find_least_sizes() {
  charge_.reserve_more(least_, coding_.layers);
  while (layers_ < coding_.layers) {
    add_layer();
    least_.push_back(total());
  }
  for (Part& part : parts_) {
    components_[part.component] += sizes_.part(part.own);
    part.own = {};
  }
  layers_ = 0;
}

StreamSize::Part& StreamSize::part_of(uint32_t precinct) {
  const size_t number =
      part_numbers_.empty() ? 0 : part_numbers_[(layers_ - 1) * packets_.size() + precinct];
  return parts_[first_parts_[coder_.precincts()[precinct].tile] + number];
}

void StreamSize::add_layer() {
  ++layers_;
  const Load empty = sizes_.packet(coding_, 1, 0);
  for (uint32_t precinct = 0; precinct < packets_.size(); ++precinct) {
    packets_[precinct].load = empty;
    part_of(precinct).own += empty;
  }
  size_t leader = 0;
  for (size_t index = 0; index < parts_.size(); ++index) {
    Part& part = parts_[index];
    part.joined = {};
    if (part.first_layer < layers_ &&
        (part.tile != parts_[leader].tile || part.key != parts_[leader].key)) {
      leader = index;
    }
    part.leader = leader;
    parts_[leader].joined += part.own;
  }
  parts_size_ = part_count_ = packed_ = 0;
  for (size_t index = 0; index < parts_.size(); ++index) {
    if (parts_[index].leader == index) count(parts_[index].joined, 1);
  }
}

// Where a load overflows, any two parts in a row overflow together. That bounds the parts added,
// and each of them may begin one more segment of PLT and of PPT.
void StreamSize::count(const Load& part, int sign) {
  constexpr uint64_t kAddedPart = FrameSizes::kSotAndSod + 2 * FrameSizes::kListOverhead;
  const uint64_t added = sizes_.overflows(part) == 0 ? 0 : 2 * (sizes_.overflows(part) + 2);
  parts_size_ += sign * (sizes_.part(part) + added * kAddedPart);
  part_count_ += sign * (1 + added);
  packed_ += sign * part.packed;
}

void StreamSize::set_packet(uint32_t precinct, uint64_t header, uint64_t body) {
  OpenPacket& packet = packets_[precinct];
  const Load load = sizes_.packet(coding_, header, body);
  const Load change = load - std::exchange(packet.load, load);
  if (change == Load{}) return;
  Part& part = part_of(precinct);
  components_[packet.component] += sizes_.part(part.own + change) - sizes_.part(part.own);
  part.own += change;
  Load& joined = parts_[part.leader].joined;
  count(joined, -1);
  joined += change;
  count(joined, 1);
}

// A list may be about to need another segment.
uint64_t StreamSize::slack(uint64_t size) const {
  return has_lists_ ? size / FrameSizes::kListStep * FrameSizes::kListOverhead : 0;
}

}  // namespace wavelane
