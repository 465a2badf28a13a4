// An image in the test writer's terms, as a job for the encoder's analysis.
#pragma once

#include "cpu/analysis.hpp"
#include "writer/random.hpp"
#include "writer/transform.hpp"

namespace wavelane::test {

/// For each tile, the coefficients of each band of its layout.
using Coefficients = std::vector<std::vector<writer::Samples>>;

/// How samples lie in memory.
struct Storage {
  bool interleaved = false;  ///< If all components have one size and type.
  bool reversed = false;     ///< Interleaved channels come last to first.
  int padding = 0;           ///< Unused samples after each pixel.
  bool mirrored = false;
  bool bottom_up = false;
  int least_bits = 1;  ///< Of the sample type.
  bool signed_type = false;
};

class AnalysisCase {
 public:
  AnalysisCase(const writer::Settings& settings, const writer::Pixels& pixels,
               const Storage& storage = {});

  EncodeJob job(int threads = 1);
  /// What the block encoders are given. Also checks each block's description.
  Coefficients analyse(Isa isa, int threads = 1);

  Budget budget{UINT64_MAX};
  CodedImage image;
  std::vector<BandRule> rules;
  std::optional<Rect> roi;

 private:
  void store(const writer::Settings& settings, const writer::Pixels& pixels,
             const Storage& storage);

  BufferPool pool_;
  Profile profile_{false};
  std::vector<std::vector<std::byte>> memory_;
  ImageView view_;
};

/// The plain transform's result, with as many fraction bits as the encoder keeps.
Coefficients expected_coefficients(writer::Settings settings, const writer::Pixels& pixels);

}  // namespace wavelane::test
