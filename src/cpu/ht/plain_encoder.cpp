// The passes of the HT block encoder, a sample at a time, as T.814 clause 7 and annex F have them.
#include <algorithm>

#include "cpu/ht/encoder.hpp"

namespace wavelane {
namespace {

// Zero outside the block.
int64_t sample_at(const BlockInput& block, int x, int y) {
  if (x < 0 || y < 0 || x >= block.width || y >= block.height) return 0;
  const size_t index = size_t{block.stride} * y + x;
  if (block.size == 2) return reinterpret_cast<const int16_t*>(block.samples)[index];
  if (block.size == 4) return reinterpret_cast<const int32_t*>(block.samples)[index];
  return reinterpret_cast<const int64_t*>(block.samples)[index];
}

class PlainCleanup {
 public:
  PlainCleanup(const BlockInput& block, int shift, CleanupStreams& streams)
      : block_(block), shift_(shift), streams_(streams) {}

  void run() {
    streams_.vlc.put(kVlcOpening);
    for (int y = 0; y < block_.height; y += 2) {
      for (int x = 0; x < block_.width; x += 4) {
        const uint32_t first = encode_quad(x, y);
        encode_residuals(first, x + 2 < block_.width ? encode_quad(x + 2, y) : 0, y == 0);
      }
    }
  }

 private:
  uint64_t magnitude(int x, int y) const {
    return uint64_t(std::abs(sample_at(block_, x, y))) >> shift_;
  }

  // Table 1.
  int exponent(int x, int y) const {
    return int(std::bit_width(std::max<uint64_t>(2 * magnitude(x, y), 1) - 1));
  }

  // 7.3.5.
  int context(int x, int y) const {
    const auto on = [&](int dx, int dy) { return magnitude(x + dx, y + dy) != 0 ? 1 : 0; };
    if (y == 0) return (on(-2, 0) | on(-2, 1)) | on(-1, 0) << 1 | on(-1, 1) << 2;
    return on(-1, -1) | on(0, -1) | (on(-1, 0) | on(-1, 1)) << 1 | (on(1, -1) | on(2, -1)) << 2;
  }

  // Writes all of the quad at x, y but its exponent residual, which it returns.
  uint32_t encode_quad(int x, int y) {
    int exponents[4];
    uint32_t rho = 0;
    for (int n = 0; n < 4; ++n) {
      exponents[n] = exponent(x + n / 2, y + n % 2);
      if (exponents[n] > 0) rho |= 1U << n;
    }
    int predictor = 1;
    for (int dx = -1; dx <= 2 && std::popcount(rho) > 1; ++dx)
      predictor = std::max(predictor, exponent(x + dx, y - 1) - 1);
    const int bound = std::max(predictor, *std::max_element(exponents, exponents + 4));
    uint32_t at_bound = 0;
    for (int n = 0; n < 4; ++n) {
      if (bound > predictor && exponents[n] == bound) at_bound |= 1U << n;
    }

    const int quad_context = context(x, y);
    if (quad_context == 0) streams_.mel.put(rho != 0);
    const uint32_t entry =
        kCodebooks[y == 0 ? 0 : 1].entries[kQuadKinds * quad_context + quad_kind(rho, at_bound)];
    streams_.vlc.put(codeword_of(entry));
    for (int n = 0; n < 4; ++n) {
      if (exponents[n] > 0) encode_sample(x + n / 2, y + n % 2, bound - int(entry >> n & 1));
    }
    return bound - predictor;
  }

  // 7.3.8.
  void encode_sample(int x, int y, int length) {
    uint64_t value = 2 * (magnitude(x, y) - 1) + (sample_at(block_, x, y) < 0 ? 1 : 0);
    for (; length > 0; length -= 32, value >>= 32) {
      const int part = std::min(length, 32);
      streams_.magsgn.put({uint32_t(value & ((uint64_t{1} << part) - 1)), part});
    }
  }

  void encode_residuals(uint32_t first, uint32_t second, bool first_row) {
    const auto [a, b, mel] = residual_pair(first, second, first_row);
    if (mel.length > 0) streams_.mel.put(mel.bits != 0);
    for (const BitField field : {a.prefix, b.prefix, a.suffix, b.suffix, a.extension, b.extension})
      streams_.vlc.put(field);
  }

  const BlockInput& block_;
  int shift_;
  CleanupStreams& streams_;
};

}  // namespace

int HtEncoder::measure(const BlockInput& block) {
  uint64_t all = 0;
  for (int y = 0; y < block.height; ++y) {
    for (int x = 0; x < block.width; ++x) all |= uint64_t(std::abs(sample_at(block, x, y)));
  }
  return int(std::bit_width(all));
}

void HtEncoder::clean_up(const BlockInput& block, int shift, int /*bits*/,
                         CleanupStreams& streams) {
  PlainCleanup(block, shift, streams).run();
}

void HtEncoder::refine(const BlockInput& block, int shift, ForwardWriter& sigprop,
                       BackwardWriter* magref) {
  const BlockGroups groups{room_.groups, block.width, block.height};
  for (int i = 0; i < groups.across() * groups.down(); ++i) {
    GroupMasks& masks = groups.masks[i] = {};
    for (int bit = 0; bit < 16; ++bit) {
      const int64_t sample =
          sample_at(block, i % groups.across() * 4 + bit / 4, i / groups.across() * 4 + bit % 4);
      masks.add(bit, uint64_t(std::abs(sample)) >> (shift - 1), sample < 0);
    }
  }
  if (magref != nullptr) encode_magref(groups, *magref, PlainPick{});
  encode_sigprop(groups, (block.style & kCausal) != 0, sigprop, PlainPick{});
}

}  // namespace wavelane
