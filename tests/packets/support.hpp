// Coded images for the packet tests, and a check of a codestream against the image it came from.
#pragma once

#include <gtest/gtest.h>

#include <map>

#include "packets/stream_writer.hpp"
#include "writer/random.hpp"

namespace wavelane::test {

using Bytes = std::vector<uint8_t>;
using writer::Random;

/// A coded image that owns its blocks' passes and bytes.
class TestImage {
 public:
  explicit TestImage(const StreamSpec& spec) : image(spec, budget) {}

  void fill(CodedBlock& block, int first_plane, std::vector<CodedPass> passes, Bytes bytes);
  /// Lays out every tile, with blocks whose bytes mean nothing. Passes have about `pass_size` bytes
  /// for each plane that they lie down, and gains that fall roughly as real ones do.
  void invent_blocks(Random& random, int pass_size);
  void draw_layers(Random& random);
  Bytes write(int threads = 1);

  template <class Visit>
  void for_each_pass(Visit&& visit) {
    for (std::vector<CodedPass>& passes : passes_) {
      for (CodedPass& pass : passes) visit(pass);
    }
  }

  Budget budget{UINT64_MAX};
  CodedImage image;

 private:
  std::deque<std::vector<CodedPass>> passes_;
  std::deque<Bytes> bytes_;
};

/// One tile, 8 bits, the 5/3 wavelet, no precincts and one layer. Bands have 12 bit-planes.
StreamSpec plain_spec(int width, int height, int components, int levels, uint8_t log_block);
/// One tile, in six parts, as the 4K cinema profile orders it.
StreamSpec cinema_4k_spec(int width, int height);
void set_precincts(StreamSpec& spec, uint8_t log_size);
/// It never splits by so much that a tile could have too many parts.
Framing draw_framing(Random& random, const CodedImage& image);

/// A codestream, taken apart by the test itself.
struct Dissection {
  using Segments = std::multimap<uint16_t, Bytes>;

  struct Part {
    uint32_t tile;
    uint64_t size;  ///< Psot.
    int number;
    int count;
    Segments segments;
    uint64_t data_size;
  };

  explicit Dissection(const Bytes& bytes);

  Segments main;
  std::vector<Part> parts;
};

/// The decoder's packet reader, in strict mode, finds just the passes and bytes that `image` gives
/// a layer. SOT, TLM and PLT tell the true counts and lengths.
void expect_holds(const Bytes& bytes, const CodedImage& image);

}  // namespace wavelane::test
