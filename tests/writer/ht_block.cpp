// The HT cleanup, SigProp and MagRef passes, after T.814 clause 7 and annex F.
#include <algorithm>
#include <array>
#include <bit>
#include <stdexcept>

#include "coding/ht_vlc_codes.hpp"
#include "writer/bits.hpp"
#include "writer/blocks.hpp"
#include "writer/stripes.hpp"

namespace wavelane::writer {
namespace {

// The adaptive run-length code of F.3.
class MelEncoder {
 public:
  void encode(bool symbol) {
    constexpr int exponents[13] = {0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 5};
    if (!symbol && ++run_ < 1 << exponents[state_]) return;
    packer_.put(!symbol);
    if (symbol) packer_.put(run_, exponents[state_]);
    state_ = std::clamp(state_ + (symbol ? -1 : 1), 0, 12);
    run_ = 0;
  }

  HighFirstPacker& finish() {
    if (run_ > 0) packer_.put(true);
    return packer_;
  }

 private:
  HighFirstPacker packer_;
  int state_ = 0;
  int run_ = 0;
};

struct Codeword {
  unsigned bits = 0;
  int length = 0;
};

// Table 3: the prefix, suffix and extension that code an exponent residual.
using ResidualCode = std::array<Codeword, 3>;

ResidualCode residual_code(unsigned residual) {
  if (residual == 0) return {};
  if (residual <= 2) return {{{residual, int(residual)}}};
  if (residual <= 4) return {{{4, 3}, {residual - 3, 1}}};
  if (residual <= 32) return {{{0, 3}, {residual - 5, 5}}};
  return {{{0, 3}, {28 + (residual - 33) % 4, 5}, {(residual - 33) / 4, 4}}};
}

// Ends a forward and a backward stream that meet, with one byte for both where their bits agree.
// `mask` marks the bits of `pending` that the forward stream needs.
void meet(Bytes& forward, unsigned pending, unsigned mask, LowFirstPacker& backward) {
  const unsigned backward_mask = (1U << backward.used) - 1;
  if ((mask | backward_mask) == 0) return;
  const unsigned fused = pending | backward.pending;
  const bool agree =
      (fused & mask) == pending && (fused & backward_mask) == backward.pending && fused != 0xFF;
  forward.push_back(agree ? fused : pending);
  if (!agree) backward.bytes.push_back(backward.pending);
}

Bytes reversed(const Bytes& bytes) { return {bytes.rbegin(), bytes.rend()}; }

class CleanupEncoder {
 public:
  CleanupEncoder(const Block& block, int plane) : block_(block), plane_(plane) {}

  Bytes encode() {
    vlc_.put(0xF, 4);  // The room that the suffix length takes.
    for (int y = 0; y < block_.height; y += 2) {
      for (int x = 0; x < block_.width; x += 4) {
        const int first = code_quad(x, y);
        const int second = x + 2 < block_.width ? code_quad(x + 2, y) : 0;
        code_residuals(first, second, y == 0);
      }
    }
    return assemble();
  }

 private:
  int64_t sample(int x, int y) const {
    const bool inside = x >= 0 && x < block_.width && y < block_.height;
    return inside ? block_.samples[y * block_.width + x] : 0;
  }
  uint64_t magnitude(int x, int y) const { return uint64_t(std::abs(sample(x, y))) >> plane_; }
  int exponent(int x, int y) const {
    return magnitude(x, y) == 0 ? 0 : int(std::bit_width(2 * magnitude(x, y) - 1));
  }

  // Formulae 1 and 2.
  int context(int x, int y) const {
    const auto on = [&](int dx, int dy) { return int{magnitude(x + dx, y + dy) != 0}; };
    if (y == 0) return (on(-2, 0) | on(-2, 1)) + 2 * on(-1, 0) + 4 * on(-1, 1);
    return (on(-1, -1) | on(0, -1)) + 2 * (on(-1, 0) | on(-1, 1)) + 4 * (on(1, -1) | on(2, -1));
  }

  // Formula 5.
  int predictor(int x, int y, unsigned pattern) const {
    if (y == 0 || std::popcount(pattern) < 2) return 1;
    int above = 2;
    for (int dx = -1; dx <= 2; ++dx) above = std::max(above, exponent(x + dx, y - 1));
    return above - 1;
  }

  // Writes all of a quad but its exponent residual, which it returns.
  int code_quad(int x, int y) {
    std::array<int, 4> exponents{};
    unsigned pattern = 0;
    for (int j = 0; j < 4; ++j) {
      exponents[j] = exponent(x + j / 2, y + j % 2);
      if (exponents[j] > 0) pattern |= 1U << j;
    }
    const int quad_context = context(x, y);
    if (quad_context == 0) mel_.encode(pattern != 0);
    if (quad_context == 0 && pattern == 0) return 0;

    const int predicted = predictor(x, y, pattern);
    const int bound = std::max(predicted, *std::max_element(exponents.begin(), exponents.end()));
    unsigned at_bound = 0;
    for (int j = 0; j < 4; ++j) {
      if (bound > predicted && exponents[j] == bound) at_bound |= 1U << j;
    }
    const unsigned known = code_pattern(y == 0, quad_context, pattern, at_bound);
    for (int j = 0; j < 4; ++j) {
      if (exponents[j] == 0) continue;
      const bool negative = sample(x + j / 2, y + j % 2) < 0;
      mag_sgn_.put(2 * (magnitude(x + j / 2, y + j % 2) - 1) + negative, bound - (known >> j & 1));
    }
    return bound - predicted;
  }

  // Writes a CxtVLC codeword, and gives the samples whose top bit it implies.
  int code_pattern(bool first_row, int quad_context, int pattern, int at_bound) {
    for (const uint32_t packed : kPackedVlcCodes) {
      const VlcCode code(packed);
      if (code.table == (first_row ? 0 : 1) && code.context == quad_context &&
          code.rho == pattern && code.u_off == (at_bound != 0) &&
          code.e_1 == (at_bound & code.e_k)) {
        vlc_.put(code.codeword, code.length);
        return code.e_k;
      }
    }
    throw std::logic_error("no CxtVLC codeword fits the quad");
  }

  // 7.3.4 and 7.3.6.
  void code_residuals(int first, int second, bool first_row) {
    std::array<ResidualCode, 2> codes{residual_code(first), residual_code(second)};
    if (first_row && first > 0 && second > 0) {
      const bool both_large = first > 2 && second > 2;
      mel_.encode(both_large);
      if (both_large) {
        codes = {residual_code(first - 2), residual_code(second - 2)};
      } else if (first > 2) {
        codes[1] = {{{unsigned(second - 1), 1}}};
      }
    }
    for (int part = 0; part < 3; ++part) {
      for (const ResidualCode& code : codes) vlc_.put(code[part].bits, code[part].length);
    }
  }

  // F.4.
  Bytes assemble() {
    while (mag_sgn_.used > 0) mag_sgn_.put(1);
    if (mag_sgn_.after_ff()) mag_sgn_.bytes.pop_back();
    HighFirstPacker& mel = mel_.finish();
    meet(mel.bytes, mel.pending, 0xFF << mel.room & 0xFF, vlc_);

    const size_t suffix_length = mel.bytes.size() + vlc_.bytes.size() + 1;
    Bytes segment = join({mag_sgn_.bytes, mel.bytes, reversed(vlc_.bytes)});
    segment.back() = (segment.back() & 0xF0) | (suffix_length & 0x0F);
    segment.push_back(suffix_length >> 4);
    return segment;
  }

  const Block& block_;
  int plane_;
  MelEncoder mel_;
  LowFirstPacker vlc_{.backward = true};
  LowFirstPacker mag_sgn_;
};

// The state that the cleanup pass at `plane` leaves.
Stripes after_cleanup(const Block& block, int plane, bool causal) {
  Stripes stripes(block, causal);
  for (Cell& cell : stripes.cells) {
    if (cell.magnitude >> plane != 0) stripes.make_significant(cell);
  }
  return stripes;
}

// 7.4: the signs of each group of four columns follow its magnitude bits.
LowFirstPacker sig_prop(Stripes& stripes, int plane) {
  LowFirstPacker packer;
  std::vector<bool> signs;
  const auto put_signs = [&] {
    for (const bool negative : signs) packer.put(negative);
    signs.clear();
  };
  for (Cell& cell : stripes.cells) {
    if (cell.x % 4 == 0 && cell.y % 4 == 0) put_signs();
    if (cell.significant || !stripes.has_neighbour(cell)) continue;
    packer.put(cell.bit(plane));
    if (!cell.bit(plane)) continue;
    stripes.make_significant(cell);
    signs.push_back(cell.negative);
  }
  put_signs();
  return packer;
}

// 7.5.
LowFirstPacker mag_ref(const Stripes& stripes, int plane) {
  LowFirstPacker packer{.backward = true};
  for (const Cell& cell : stripes.cells) {
    if (cell.significant) packer.put(cell.bit(plane));
  }
  return packer;
}

}  // namespace

CodedBlock encode_ht(const Block& block, int cleanup_plane, int passes, bool causal) {
  const Bytes cleanup = CleanupEncoder(block, cleanup_plane).encode();
  CodedBlock coded{{cleanup}, {1}, {cleanup.size()}};
  if (passes == 1) return coded;

  Stripes stripes = after_cleanup(block, cleanup_plane, causal);
  LowFirstPacker backward = passes == 3 ? mag_ref(stripes, cleanup_plane - 1) : LowFirstPacker{};
  LowFirstPacker forward = sig_prop(stripes, cleanup_plane - 1);
  const unsigned stuffed_bit = forward.after_ff() ? 0x80 : 0;
  meet(forward.bytes, forward.pending, ((1U << forward.used) - 1) | stuffed_bit, backward);

  coded.segments.push_back(join({forward.bytes, reversed(backward.bytes)}));
  coded.segment_passes.push_back(passes - 1);
  coded.pass_ends.push_back(forward.bytes.size());
  if (passes == 3) coded.pass_ends.push_back(coded.segments.back().size());
  return coded;
}

bool ht_refinement_is_exact(const Block& block, bool causal) {
  Stripes stripes = after_cleanup(block, 1, causal);
  sig_prop(stripes, 0);
  return std::all_of(stripes.cells.begin(), stripes.cells.end(),
                     [](const Cell& cell) { return cell.significant || cell.magnitude == 0; });
}

}  // namespace wavelane::writer
