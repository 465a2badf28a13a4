// Lists every packet of a tile with its place, and makes each progression by sorting that list.
#include "writer/tile_packets.hpp"

#include <algorithm>
#include <array>

#include "writer/headers.hpp"

namespace wavelane::writer {
namespace {

struct PlacedPacket {
  int64_t layer;
  int64_t resolution;
  int64_t component;
  int64_t y;  // Where the precinct begins on the reference grid.
  int64_t x;
  Packet packet;

  std::array<int64_t, 5> rank(Order order) const {
    switch (order) {
      case Order::lrcp: return {layer, resolution, component, y, x};
      case Order::rlcp: return {resolution, layer, component, y, x};
      case Order::rpcl: return {resolution, y, x, component, layer};
      case Order::pcrl: return {y, x, component, resolution, layer};
      case Order::cprl: break;
    }
    return {component, y, x, resolution, layer};
  }

  bool is_in(const Volume& volume) const {
    return layer < volume.layer_end && resolution >= volume.first_resolution &&
           resolution < volume.resolution_end && component >= volume.first_component &&
           component < volume.component_end;
  }
};

// The indices of the cells of a partition that meet `area`.
Area cells_over(const Area& area, Exponents size) {
  if (area.empty()) return {};
  return {area.x0 >> size.x, area.y0 >> size.y, ((area.x1 - 1) >> size.x) + 1,
          ((area.y1 - 1) >> size.y) + 1};
}

Area cell(int64_t x, int64_t y, Exponents size) {
  return {x << size.x, y << size.y, (x + 1) << size.x, (y + 1) << size.y};
}

class ComponentWriter {
 public:
  ComponentWriter(const Settings& settings, const Tile& tile, int component, Random& random)
      : settings_(settings),
        tile_(tile),
        index_(component),
        style_(tile.coding->style_of(component)),
        roi_shift_(roi_shift(style_, settings.components[component], settings.guard_bits)),
        random_(random) {}

  void write(std::vector<PlacedPacket>& placed) {
    const Component& component = settings_.components[index_];
    for (int resolution = 0; resolution <= style_.levels; ++resolution) {
      const int reduce = style_.levels - resolution;
      const Area area = settings_.component_area(tile_.area, index_).reduced(reduce);
      const Exponents size = style_.precinct(resolution);
      cells_over(area, size).for_each([&](int64_t x, int64_t y) {
        const int64_t top = std::max((y << size.y << reduce) * component.step_y, tile_.area.y0);
        const int64_t left = std::max((x << size.x << reduce) * component.step_x, tile_.area.x0);
        int layer = 0;
        for (Packet& packet : packets_of(resolution, x, y)) {
          placed.push_back({layer++, resolution, index_, top, left, std::move(packet)});
        }
      });
    }
  }

 private:
  std::vector<Packet> packets_of(int resolution, int64_t x, int64_t y) {
    Exponents size = style_.precinct(resolution);
    if (resolution > 0) size = {size.x - 1, size.y - 1};
    std::vector<Grid<LayeredBlock>> bands;
    for (const Band& band : tile_.components[index_]) {
      if (band.resolution != resolution) continue;
      bands.push_back(blocks_of(band, cell(x, y, size).within(band.coefficients.area)));
    }
    return write_precinct(bands, tile_.coding->layers, settings_.kept_layers);
  }

  Grid<LayeredBlock> blocks_of(const Band& band, const Area& precinct) {
    const int planes = settings_.guard_bits + band.step.exponent - 1 + roi_shift_;
    const auto shifted = [&](int64_t x, int64_t y) {
      const bool in_roi = (x / 3 + y / 2) % 3 == 0;
      return band.coefficients.at(x, y) * (in_roi ? int64_t{1} << roi_shift_ : 1);
    };
    return make_grid<LayeredBlock>(cells_over(precinct, style_.block), [&](int64_t x, int64_t y) {
      const Area area = cell(x, y, style_.block).within(precinct);
      const Block block{int(area.width()), int(area.height()), band.orientation,
                        make_grid<int64_t>(area, shifted).values};
      return code_block(block, planes, style_, settings_.ht, tile_.coding->layers, random_);
    });
  }

  const Settings& settings_;
  const Tile& tile_;
  int index_;
  const Style& style_;
  int roi_shift_;
  Random& random_;
};

}  // namespace

std::vector<Packet> write_packets(const Settings& settings, const Tile& tile, Random& random) {
  std::vector<PlacedPacket> placed;
  for (size_t component = 0; component < tile.components.size(); ++component) {
    ComponentWriter(settings, tile, component, random).write(placed);
  }

  const Coding& coding = *tile.coding;
  std::vector<Volume> volumes = coding.volumes.empty() ? settings.coding.volumes : coding.volumes;
  if (volumes.empty()) volumes = {{coding.order}};
  auto sorted_end = placed.begin();
  for (const Volume& volume : volumes) {
    const auto start = sorted_end;
    sorted_end = std::partition(start, placed.end(),
                                [&](const PlacedPacket& packet) { return packet.is_in(volume); });
    std::sort(start, sorted_end, [&](const PlacedPacket& a, const PlacedPacket& b) {
      return a.rank(volume.order) < b.rank(volume.order);
    });
  }

  std::vector<Packet> packets;
  for (PlacedPacket& next : placed) {
    if (coding.sop) next.packet.start = Segment{Marker::sop, u16(packets.size())}.bytes();
    if (coding.eph) append(next.packet.header, bytes_of(Marker::eph));
    packets.push_back(std::move(next.packet));
  }
  return packets;
}

}  // namespace wavelane::writer
