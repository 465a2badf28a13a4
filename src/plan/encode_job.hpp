// What one pass from pixels to coded blocks hands to a back end.
#pragma once

#include <array>
#include <bit>
#include <optional>
#include <span>

#include "base/profile.hpp"
#include "packets/coded_image.hpp"

namespace wavelane {

/// Quantised 9/7 coefficients keep this many bits below the step, so that errors can be measured.
constexpr int kFractionBits = 7;

/// How the blocks of one band are coded. Every tile has the same bands.
struct BandRule {
  /// What an error of one step (or of 1, for 5/3) in one coefficient adds to the image's error.
  float weight = 1;
  /// Planes below this are not worth coding. A fraction raises that share of the blocks by one.
  float floor = 0;

  int last_plane(size_t block_index) const {
    const uint32_t golden_turns = uint32_t(block_index) * 0x9E3779B9U;
    return int(floor + float(golden_turns >> 24) / 256);
  }
};

struct EncodeJob {
  CodedImage& image;  ///< Laid out. No tile has settings of its own.
  const ImageView& in;
  std::span<const BandRule> rules;  ///< In step with `TileLayout::bands`.
  std::optional<Rect> roi;          ///< On the reference grid; the settings give its shift.
  bool measure;                     ///< Whether gains and errors are wanted.
  int threads;
  BufferPool& pool;
  Budget& budget;
  Profile& profile;
};

/// How large an image's coefficients are, which foretells its size at any step.
///
/// In every fourth row of each block, from its first, each run of `kRun` quantised coefficients (or
/// what is left of the row) gives a mean magnitude in steps. Times the root of the band's weight,
/// that picks a bin, which counts the samples of the run and of the rows that it stands for.
struct Survey {
  static constexpr int kRun = 16;
  static constexpr int kRowStep = 4;
  static constexpr int kBinShift = 20;  ///< Eight bins to an octave, by the bits of a float.

  static size_t bin_of(float magnitude) { return std::bit_cast<uint32_t>(magnitude) >> kBinShift; }
  static float middle_of(size_t bin) {
    return std::bit_cast<float>(uint32_t(2 * bin + 1) << (kBinShift - 1));
  }

  std::array<uint64_t, 1 << (31 - kBinShift)> counts{};
};

}  // namespace wavelane
