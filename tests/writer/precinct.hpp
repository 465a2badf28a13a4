// Writes the packets of one precinct (T.800 B.10).
#pragma once

#include <vector>

#include "writer/bits.hpp"
#include "writer/grid.hpp"
#include "writer/passes.hpp"

namespace wavelane::writer {

struct Packet {
  Bytes start;   ///< The SOP marker segment, if any.
  Bytes header;  ///< With the EPH marker, if any. Empty if PPM or PPT holds it.
  Bytes body;

  size_t size() const { return start.size() + header.size() + body.size(); }
};

/// One packet for each layer, without SOP and EPH, from the blocks that each band has in the
/// precinct. The layers from `kept_layers` on are empty.
std::vector<Packet> write_precinct(const std::vector<Grid<LayeredBlock>>& bands, int layers,
                                   int kept_layers);

}  // namespace wavelane::writer
