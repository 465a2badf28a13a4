// Plain encoders for single code-blocks, classic (T.800 annexes C and D) and HT (T.814 annex F).
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace wavelane::writer {

/// The code-block style flags of T.800 table A.19.
enum StyleFlag : uint8_t {
  kStyleBypass = 1,
  kStyleReset = 2,
  kStyleTerminate = 4,
  kStyleCausal = 8,
  kStylePredictable = 16,
  kStyleSegmentation = 32,
};

struct Block {
  int width = 0;
  int height = 0;
  int orientation = 0;           ///< 0 LL, 1 HL, 2 LH, 3 HH.
  std::vector<int64_t> samples;  ///< Row-major.
};

struct CodedBlock {
  std::vector<std::vector<uint8_t>> segments;
  std::vector<int> segment_passes;
  /// For each pass, how many bytes of its segment are enough to decode up to its end.
  std::vector<size_t> pass_ends;
};

/// Codes the first `passes` of the `3 * planes - 2` passes. Magnitudes are below `2^planes`.
CodedBlock encode_classic(const Block& block, int planes, int passes, uint8_t style);

/// Codes one HT set of 1 to 3 passes: the cleanup segment, then SigProp and MagRef in a second one.
/// Those two refine the plane below `cleanup_plane`, which must then be at least 1.
CodedBlock encode_ht(const Block& block, int cleanup_plane, int passes, bool causal);

/// Whether a cleanup at plane 1 with both refinement passes loses nothing. SigProp passes over
/// samples that have no significant neighbour.
bool ht_refinement_is_exact(const Block& block, bool causal);

}  // namespace wavelane::writer
