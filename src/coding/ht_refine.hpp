// The HT SigProp and MagRef passes (T.814 7.4 and 7.5), on a block that its cleanup pass has
// filled.
#pragma once

#include "coding/block_code.hpp"
#include "coding/ht_groups.hpp"
#include "coding/ht_quads.hpp"

namespace wavelane {

/// Entries of the array that `HtRefiner` needs: the groups of one stripe, and one each side.
WL_FN constexpr int ht_refine_scratch(int width) { return (width + 3) / 4 + 2; }

template <class Sample>
class HtRefiner {
 public:
  /// `quads` holds the cleanup pass's quads, `quad_stride` to a row, and `samples` its output.
  WL_FN HtRefiner(BlockCode code, ByteSpan segment, WL_DEVICE const uint16_t* quads,
                  int quad_stride, WL_DEVICE Sample* samples, int64_t stride)
      : code_(code),
        propagation_(ForwardBytes{segment, 0}),
        refinement_(BackwardBytes{segment}),
        quads_(quads),
        quad_stride_(quad_stride),
        samples_(samples),
        stride_(stride),
        step_(
            Sample(Sample(1) << (works_doubled(code) ? code.first_plane : code.first_plane - 1))) {}

  /// `above` is scratch for what is significant in the stripe above, after both passes.
  WL_FN void run(WL_DEVICE uint16_t* above) {
    for (int i = 0; i < ht_refine_scratch(code_.width); ++i) above[i] = 0;
    for (int y = 0; y < code_.height; y += 4) {
      uint32_t left_column = 0;
      uint32_t own = cleanup_mask(0, y);
      uint32_t below = mask_below(0, y);
      for (int x = 0; x < code_.width; x += 4) {
        const uint32_t next_own = cleanup_mask(x + 4, y);
        const uint32_t next_below = mask_below(x + 4, y);
        // Each of these has a fifth column, the first of the next group.
        const uint32_t edges = ((above[x / 4] | uint32_t(above[x / 4 + 1]) << 16) >> 3 & 0x11111) |
                               ((below | next_below << 16) << 3 & 0x88888);
        const uint32_t columns = spread_vertically(own | next_own << 16) | edges;
        const uint32_t open = inside(x, y) & ~own;
        const uint32_t near = columns | columns << 4 | columns >> 4 | left_column;
        WL_DEVICE Sample* group = samples_ + y * stride_ + x;

        const uint32_t all = own | propagate(group, near & open, open);
        if (code_.passes == 3) refine(group, own);
        above[x / 4] = uint16_t(all);
        left_column = (spread_vertically(all) | edges) >> 12 & 15;
        own = next_own;
        below = next_below;
      }
    }
  }

 private:
  WL_FN uint32_t inside(int x, int y) const {
    return group_inside(code_.width - x, code_.height - y);
  }

  WL_FN uint32_t quad_mask(int x, int y) const {
    if (x >= code_.width || y >= code_.height) return 0;
    const uint32_t rho = quad_rho(quads_[y / 2 * quad_stride_ + x / 2]);
    return (rho & 3) | (rho & 12) << 2;
  }

  WL_FN uint32_t cleanup_mask(int x, int y) const {
    if (x >= code_.width) return 0;
    return inside(x, y) & (quad_mask(x, y) | quad_mask(x, y + 2) << 2 | quad_mask(x + 2, y) << 8 |
                           quad_mask(x + 2, y + 2) << 10);
  }

  /// Right in its first row, which is all that the stripe above sees.
  WL_FN uint32_t mask_below(int x, int y) const {
    if ((code_.style & kCausal) != 0 || x >= code_.width) return 0;
    return inside(x, y) & (quad_mask(x, y + 4) | quad_mask(x + 2, y + 4) << 8);
  }

  WL_FN WL_DEVICE Sample& at(WL_DEVICE Sample* group, int bit) const {
    return group[(bit & 3) * stride_ + (bit >> 2)];
  }

  /// Returns the samples that become significant.
  WL_FN uint32_t propagate(WL_DEVICE Sample* group, uint32_t pending, uint32_t open) {
    if (pending == 0) return 0;
    uint32_t bits = propagation_.peek();  // A group takes at most 16 bits and 16 signs.
    int used = 0;
    uint32_t fresh = 0;
    for (; pending != 0; bits >>= 1, ++used) {
      const uint32_t sample = pending & (0U - pending);
      const uint32_t hit = sample & (0U - (bits & 1));
      fresh |= hit;
      pending = (pending ^ sample) | (later_neighbors(hit) & open);
    }
    const auto magnitude = Sample(step_ + (step_ >> 1));
    for (uint32_t rest = fresh; rest != 0; rest &= rest - 1, bits >>= 1, ++used) {
      at(group, lowest_bit(rest)) = (bits & 1) != 0 ? Sample(-magnitude) : magnitude;
    }
    propagation_.skip(used);
    return fresh;
  }

  WL_FN void refine(WL_DEVICE Sample* group, uint32_t significant) {
    if (significant == 0) return;
    uint32_t bits = refinement_.peek();
    int used = 0;
    for (; significant != 0; significant &= significant - 1, bits >>= 1, ++used) {
      WL_DEVICE Sample& sample = at(group, lowest_bit(significant));
      const auto change = Sample((step_ >> 1) - (step_ & -Sample(~bits & 1)));
      const auto sign = Sample(sample >> (8 * sizeof(Sample) - 1));
      sample = Sample(sample + ((change ^ sign) - sign));
    }
    refinement_.skip(used);
  }

  BlockCode code_;
  ForwardReader propagation_;
  BackwardReader refinement_;
  WL_DEVICE const uint16_t* quads_;
  int quad_stride_;
  WL_DEVICE Sample* samples_;
  int64_t stride_;
  Sample step_;  ///< The weight of the plane that these passes code, as stored.
};

}  // namespace wavelane
