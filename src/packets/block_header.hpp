// What a packet header says of one code-block: its new passes and the lengths of their bytes
// (T.800 B.10.6 and B.10.7, T.814 annex B).
#pragma once

#include <cstdint>
#include <vector>

#include "packets/header_bits.hpp"

namespace wavelane {

constexpr size_t kUnwanted = SIZE_MAX;

/// Bytes of a packet's body that belong to one codeword segment, and the block as they leave it.
struct Contribution {
  size_t block;  ///< An index into the block table, or `kUnwanted`.
  uint32_t length;
  uint16_t segment;
  uint16_t passes;
  uint8_t planes;
  uint8_t first_plane;
  bool ht;
};

/// What must be remembered of a block from one packet to the next.
class BlockHeader {
 public:
  bool included() const { return passes_ > 0; }

  /// Starts a block whose band has `planes` bit-planes, of which its first `zero_planes` are empty.
  void include(uint8_t style, int planes, int zero_planes);

  /// For the streams of an encoder that starts Lblock again in every layer.
  void forget_length_bits() { length_bits_ = kFirstLengthBits; }

  /// Reads the pass count and the lengths, and appends what they describe to `out`.
  void read(HeaderBits& bits, uint8_t style, size_t block, std::vector<Contribution>& out);

 private:
  static constexpr uint8_t kFirstLengthBits = 3;

  enum class Coder : uint8_t {
    classic,
    undecided,  ///< Only placeholder passes so far.
    ht,
  };

  struct Output {
    size_t block;
    std::vector<Contribution>& list;
  };

  uint32_t read_length(HeaderBits& bits, int passes) const;
  int read_undecided(HeaderBits& bits, bool mixed, int passes, const Output& out);
  void add_classic(uint8_t style, int passes, uint32_t length, const Output& out);
  void add_ht(int passes, uint32_t length, const Output& out);

  uint16_t passes_ = 0;
  uint8_t length_bits_ = kFirstLengthBits;  ///< Lblock.
  uint8_t band_planes_ = 0;
  uint8_t planes_ = 0;  ///< Those of the band, less the empty ones.
  Coder coder_ = Coder::classic;
  bool set_has_cleanup_ = false;     ///< The current HT set has bytes in its cleanup segment,
  bool set_has_refinement_ = false;  ///< and in its refinement segment.
};

}  // namespace wavelane
