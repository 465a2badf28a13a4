// Cuts a tile into precincts and blocks, and puts their packets in order (T.800 B.6, B.7, B.12).
#pragma once

#include <vector>

#include "writer/precinct.hpp"
#include "writer/random.hpp"
#include "writer/transform.hpp"

namespace wavelane::writer {

std::vector<Packet> write_packets(const Settings& settings, const Tile& tile, Random& random);

}  // namespace wavelane::writer
