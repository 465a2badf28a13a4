// All that the main header of a codestream to be written says, and how its packets are framed.
#pragma once

#include <string>
#include <vector>

#include "codestream/image_size.hpp"
#include "codestream/settings.hpp"
#include "wavelane/encode_options.hpp"

namespace wavelane {

struct Framing {
  TileParts tile_parts;
  HeaderPlace headers = HeaderPlace::packets;
  bool tlm = false;
  bool plt = false;
};

struct StreamSpec {
  ImageSize size;  ///< The writer sets the HT bit of Rsiz, and makes CAP, from the block styles.
  Settings settings;
  std::vector<std::string> comments;
  Framing framing;
  bool several_ht_sets = false;   ///< Copied packets may give a block more than one HT set.
  std::vector<uint8_t> segments;  ///< Whole marker segments, to follow the comments.
};

}  // namespace wavelane
