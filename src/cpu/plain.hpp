// The plain block decoders: one block, one sample at a time, written to be read beside the
// standards. They take the blocks that are too deep for lanes, and are the oracle for every other
// decoder in the tests.
#pragma once

#include <bit>
#include <vector>

#include "cpu/block_job.hpp"

namespace wavelane {

void decode_classic_plain(const BlockJob& job);
void decode_ht_plain(const BlockJob& job);

/// What the plain decoders know of each sample of a block, with a border of empty ones.
class PlainBlock {
 public:
  using Magnitude = __uint128_t;

  /// A band has at most 37 planes. More is damage, and this much keeps the wavelet's sums in range.
  static constexpr int kMostBits = 50;

  struct Sample {
    Magnitude magnitude = 0;  ///< With each decoded bit in its own plane.
    int plane = -1;           ///< The lowest plane that has been decoded.
    bool negative = false;
    bool refined = false;

    bool significant() const { return magnitude != 0; }
  };

  explicit PlainBlock(const BlockCode& code)
      : code_(code), samples_(size_t(code.width + 2 * kBorder) * (code.height + 2 * kBorder)) {}

  Sample& at(int x, int y) {
    return samples_[size_t(y + kBorder) * (code_.width + 2 * kBorder) + x + kBorder];
  }

  /// A neighbour as the contexts of the sample at x, y see it (T.800 D.7).
  const Sample& neighbor(int x, int y, int dx, int dy) {
    const bool hidden = (code_.style & kCausal) != 0 && dy == 1 && y % 4 == 3;
    return hidden ? at(-1, -1) : at(x + dx, y + dy);
  }

  bool has_significant_neighbor(int x, int y) {
    for (int i = 0; i < 9; ++i) {
      if (i != 4 && neighbor(x, y, i % 3 - 1, i / 3 - 1).significant()) return true;
    }
    return false;
  }

  /// Calls `visit(x, y)` in stripe order, for columns `x0` to `x1` of the stripe at `top`.
  template <class Visit>
  void scan(int top, int x0, int x1, Visit&& visit) {
    for (int x = x0; x < std::min<int>(x1, code_.width); ++x) {
      for (int y = top; y < std::min<int>(top + 4, code_.height); ++y) visit(x, y);
    }
  }

  template <class Visit>
  void scan(Visit&& visit) {
    for (int top = 0; top < code_.height; top += 4) scan(top, 0, code_.width, visit);
  }

  /// Reconstructs the coefficients (T.800 E.1.1.2 and H.1).
  void store(BlockSamples& out) {
    Magnitude all = 0;
    out.visit([&]<class T>(T* data) {
      scan([&](int x, int y) {
        const Sample& sample = at(x, y);
        const Magnitude half = sample.significant() ? Magnitude{1} << sample.plane : 0;
        const Magnitude doubled = undo_roi_shift(2 * sample.magnitude + half, code_.roi_shift);
        all |= code_.keep_half ? doubled : doubled >> 1;
        data[y * out.stride + x] = to_coefficient<T>(doubled % (Magnitude{2} << kMostBits),
                                                     sample.negative, code_.keep_half);
      });
    });
    out.damaged |= all >> kMostBits != 0;
    out.bits = uint8_t(std::bit_width(uint64_t(all)));
  }

 private:
  static constexpr int kBorder = 3;

  BlockCode code_;
  std::vector<Sample> samples_;
};

}  // namespace wavelane
