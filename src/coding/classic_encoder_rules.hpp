// The choices that the standard leaves to a classic encoder, as every back end makes them.
//
// The MQ coder's output is first one long binary number, into which carries simply add. Bits are
// stuffed at the end. Every segment ends as T.800 D.4.2 asks of predictable termination, which is
// also the shortest way; and a pass inside a segment ends at the first byte that decodes it.
#pragma once

#include "coding/block_code.hpp"

namespace wavelane {

/// A symbol is a byte: its context's label plus one, with the decision in bit 7. Zero is no symbol.
WL_FN constexpr int symbol(int context, int decision = 0) { return context + 1 + (decision << 7); }

constexpr uint32_t kTailBits = 16;        ///< What follows each segment: C, or padding.
constexpr uint32_t kRawPadding = 0x5555;  ///< T.800 D.6.

/// How far a number can run ahead of the symbols that it is made from, in bytes. One symbol can add
/// over eight bits only after hundreds in its context have added next to none.
WL_FN constexpr uint32_t number_lead(uint32_t passes) { return 32 + passes * kTailBits / 8; }

WL_FN constexpr bool ends_segment(int style, int pass, int passes) {
  return pass + 1 == passes || starts_segment(style, pass + 1);
}

/// The bits that a decoder needs of the 16 in `window`, which follow a pass inside an MQ segment.
/// It reads ones after the last byte. They stay inside the pass's interval once the bits that it
/// has include the first in which the number is below the interval's `top`.
WL_FN uint32_t bits_into_window(uint32_t window, uint32_t top) {
  return top > window ? uint32_t(leading_zeros(window ^ top)) - 15 : 1;
}

/// What a pass in `plane` takes off the error. Let x be a magnitude's eight bits from that plane
/// down, over 128. In squares of the plane's bit, becoming significant gains 3 (x - 0.75), and
/// refinement |x - 1| - 0.25; an `exact` plane, which leaves no error, gains 0.25 more. `sum` adds
/// up 128 times x - 0.75 or |x - 1|. Only the product with `weight` is rounded.
WL_FN float pass_gain(PassKind kind, int plane, bool exact, uint32_t sum, uint32_t symbols,
                      float weight) {
  const int gain =
      kind == kRefinement ? int(sum - (exact ? 0 : 32 * symbols)) : int(sum) * (exact ? 4 : 3);
  const auto bit = float(uint64_t{1} << plane);
  return smaller(float(gain) / 128 * weight * bit * bit, 0x1p127F);
}

}  // namespace wavelane
