// Merges the resolutions' runs of packets.
#include "packets/progression.hpp"

#include <algorithm>

namespace wavelane {

PacketOrder::PacketOrder(const TileLayout& layout, const Params& params, WorkLimit& work)
    : layout_(layout),
      work_(work),
      layers_(params.tile().layers),
      pending_(params.volumes()),
      layers_done_(layout.resolutions.size()) {
  heap_.reserve(layout.resolutions.size());
}

std::optional<PacketId> PacketOrder::next() {
  while (heap_.empty()) {
    if (pending_.empty()) return std::nullopt;
    open(pending_.front());
    pending_ = pending_.subspan(1);
  }
  work_.spend(1);
  const PacketId packet = heap_.front().packet;
  advance();
  return packet;
}

void PacketOrder::open(const PacketVolume& volume) {
  volume_ = volume;
  volume_.end_layer = std::min(volume.end_layer, layers_);
  const size_t end_component = std::min<size_t>(volume.end_component, layout_.components.size());
  for (size_t c = volume.first_component; c < end_component; ++c) {
    const TileComponent& component = layout_.components[c];
    const int end = std::min<int>(volume.end_resolution, component.coding->levels + 1);
    work_.spend(1 + end);
    for (int r = volume.first_resolution; r < end; ++r) {
      const uint32_t index = component.first_resolution + r;
      const Rect& precincts = layout_.resolutions[index].precincts;
      const uint16_t first_layer = layers_done_[index];
      if (precincts.empty() || first_layer >= volume_.end_layer) continue;
      layers_done_[index] = volume_.end_layer;
      heap_.push_back({{}, {index, first_layer, 0, precincts.x0, precincts.y0}, first_layer});
      set_key(heap_.back());
    }
  }
  std::make_heap(heap_.begin(), heap_.end(), later);
}

void PacketOrder::set_key(Run& run) const {
  const PacketId& packet = run.packet;
  const Resolution& resolution = layout_.resolutions[packet.resolution];
  const int64_t r = resolution.index;
  const int64_t c = resolution.component;
  const int64_t layer = packet.layer;
  // A precinct comes up where its corner lies on the reference grid, or at the tile's edge.
  const TileComponent& component = layout_.components[c];
  const Rect corner = component.coding->precincts[r].cell(packet.column, packet.row);
  const int64_t levels = component.coding->levels - r;
  const int64_t x = std::max(layout_.area.x0, (corner.x0 << levels) * component.format.step_x);
  const int64_t y = std::max(layout_.area.y0, (corner.y0 << levels) * component.format.step_y);
  switch (volume_.order) {
    case Progression::lrcp: run.key = {layer, r, c, 0}; break;
    case Progression::rlcp: run.key = {r, layer, c, 0}; break;
    case Progression::rpcl: run.key = {r, y, x, c}; break;
    case Progression::pcrl: run.key = {y, x, c, r}; break;
    case Progression::cprl: run.key = {c, y, x, r}; break;
  }
}

// Returns false on coming back round to the first.
bool PacketOrder::next_precinct(PacketId& packet) const {
  const Rect& precincts = layout_.resolutions[packet.resolution].precincts;
  ++packet.precinct;
  if (++packet.column < precincts.x1) return true;
  packet.column = precincts.x0;
  if (++packet.row < precincts.y1) return true;
  packet.row = precincts.y0;
  packet.precinct = 0;
  return false;
}

void PacketOrder::advance() {
  // The innermost loop of an order leaves the key as it is.
  PacketId& front = heap_.front().packet;
  if (by_position() ? ++front.layer < volume_.end_layer : next_precinct(front)) return;

  std::pop_heap(heap_.begin(), heap_.end(), later);
  Run& run = heap_.back();
  if (by_position()) run.packet.layer = run.first_layer;
  if (by_position() ? next_precinct(run.packet) : ++run.packet.layer < volume_.end_layer) {
    set_key(run);
    std::push_heap(heap_.begin(), heap_.end(), later);
  } else {
    heap_.pop_back();
  }
}

}  // namespace wavelane
