// What a block decoder needs to know about a code-block, and the rules on passes and segments.
#pragma once

#include "base/portable.hpp"

namespace wavelane {

/// The kind of subband. Bit 0 is set for horizontal high-pass, bit 1 for vertical.
enum Orientation : uint8_t { kLL, kHL, kLH, kHH };

/// The code-block style flags of T.800 table A.19 and T.814 A.4.
enum BlockStyle : uint8_t {
  kBypass = 0x01,
  kResetContexts = 0x02,
  kTerminateAll = 0x04,
  kCausal = 0x08,
  kPredictable = 0x10,  // Constrains the encoder only.
  kSegmentation = 0x20,
  kHt = 0x40,
  kMixed = 0x80,  // With kHt: each block is either HT or classic.
};

/// The most bit-planes, counting an ROI shift, that any decoder here takes.
constexpr int kMostPlanes = 126;

// A decoder rebuilds each magnitude at the middle of the interval that its bits leave open. That
// takes one bit below the integer, so decoders work on doubled magnitudes:
//
//   doubled = (2 * bits + 1) << lowest decoded plane        (0 if no bit is set)
//
// They store it as it is for `keep_half`, and halved otherwise.
struct BlockCode {
  uint16_t width;
  uint16_t height;
  uint16_t passes;      ///< Classic: all of them. HT: 1 to 3, those of the chosen set (Z_blk).
  uint8_t orientation;  ///< An `Orientation`.
  uint8_t style;        ///< `BlockStyle` flags, with kHt set only if this block is HT.
  uint8_t planes;       ///< Magnitudes are below 2^planes.
  uint8_t first_plane;  ///< The plane that the first pass, a cleanup pass, codes.
  uint8_t roi_shift;
  bool keep_half;
};

WL_FN constexpr bool is_ht(BlockCode code) { return (code.style & kHt) != 0; }

/// Fast decoders store doubled magnitudes under an ROI shift too, for `finish_roi` to undo.
WL_FN constexpr bool works_doubled(BlockCode code) { return code.keep_half || code.roi_shift > 0; }

/// Blocks of one class together span at most 4096 samples, taking the greatest width and height.
WL_FN uint32_t shape_class(BlockCode code) {
  const uint32_t longest = larger(code.width, code.height);
  if (longest <= 64) return 0;
  return uint32_t(2 * (32 - leading_zeros(longest - 1)) + (code.width > code.height ? 1 : 0));
}

/// Classic passes are numbered from 0, and take these kinds in turn.
enum PassKind { kCleanup, kPropagation, kRefinement };

WL_FN constexpr PassKind pass_kind(int pass) { return PassKind(pass % 3); }

/// How many planes below the first a pass lies.
WL_FN constexpr int pass_depth(int pass) { return (pass + 2) / 3; }

/// The bypass style leaves these many passes to the arithmetic coder alone (T.800 D.6).
constexpr int kPassesBeforeBypass = 10;

WL_FN constexpr bool is_raw_pass(int style, int pass) {
  return (style & kBypass) != 0 && pass >= kPassesBeforeBypass && pass_kind(pass) != kCleanup;
}

/// The codeword segment that holds a classic pass (T.800 tables D.8 and D.9).
WL_FN constexpr int segment_of(int style, int pass) {
  if ((style & kTerminateAll) != 0) return pass;
  if ((style & kBypass) == 0 || pass < kPassesBeforeBypass) return 0;
  const int later = pass - kPassesBeforeBypass;
  return 1 + 2 * (later / 3) + (later % 3 == 2 ? 1 : 0);
}

WL_FN constexpr bool starts_segment(int style, int pass) {
  return pass == 0 || segment_of(style, pass) != segment_of(style, pass - 1);
}

/// The segments of an HT set.
enum HtSegment { kHtCleanup, kHtRefinement };

WL_FN constexpr int segment_count(BlockCode code) {
  return is_ht(code) ? 2 : segment_of(code.style, code.passes - 1) + 1;
}

/// Undoes the max-shift of T.800 H.1 on a doubled magnitude. Bits that fall off leave the half bit.
template <class Magnitude>
WL_FN constexpr Magnitude undo_roi_shift(Magnitude doubled, int shift) {
  const Magnitude shifted = shift < int(8 * sizeof doubled) ? doubled >> shift : 0;
  if (shifted < 2) return doubled;
  return shifted | Magnitude((shifted << shift) != doubled ? 1 : 0);
}

/// A stored coefficient from its doubled magnitude, for a decoder that handles one at a time.
template <class Sample, class Magnitude>
WL_FN constexpr Sample to_coefficient(Magnitude doubled, bool negative, bool keep_half) {
  const auto magnitude = Sample(keep_half ? doubled : doubled >> 1);
  return negative ? Sample(-magnitude) : magnitude;
}

/// Takes a block of at most 31 planes from doubled magnitudes under an ROI shift to coefficients.
template <class Sample>
WL_FN void finish_roi(BlockCode code, WL_DEVICE Sample* row, uint32_t stride) {
  for (int y = 0; y < code.height; ++y, row += stride) {
    for (int x = 0; x < code.width; ++x) {
      const auto doubled = uint64_t(row[x] < 0 ? -row[x] : row[x]);
      row[x] = to_coefficient<Sample>(undo_roi_shift(doubled, code.roi_shift), row[x] < 0,
                                      code.keep_half);
    }
  }
}

}  // namespace wavelane
