// Gathers what headers say besides their settings: what no decoder needs, but a recode must keep.
#pragma once

#include <vector>

#include "codestream/stream_spec.hpp"
#include "codestream/tile_index.hpp"

namespace wavelane {

class HeaderExtras {
 public:
  /// Reads the main header of the codestream at `start`, whose picture is to be halved `reduce`
  /// times. What a new codestream cannot keep goes to `losses`.
  HeaderExtras(const Source& source, uint64_t start, const MainHeader& header, int reduce,
               Budget& budget, Warnings& losses);

  /// Takes in the headers of the next tile, which must be whole.
  void add_tile(std::span<const TilePart> parts);

  /// All but the division into tile-parts.
  Framing framing;
  bool has_plm = false;
  bool part_lacks_plt = false;
  bool part_lacks_ppt = false;
  bool interleaved = false;    ///< The tile-parts are not in the order of their tiles.
  bool names_profile = false;  ///< In PRF or CPF.
  bool several_ht_sets = false;
  std::vector<uint8_t> segments;  ///< Every COM and CRG, whole.

 private:
  void take(uint16_t marker, ByteReader segment);
  void keep(uint16_t marker, std::span<const uint8_t> parameters);

  SourceReader input_;
  int reduce_;
  Charge charge_;
  Warnings& losses_;
  uint64_t last_part_ = 0;
};

}  // namespace wavelane
