// Splits a block's new passes into codeword segments.
#include "packets/block_header.hpp"

#include <bit>

#include "base/fail.hpp"
#include "coding/block_code.hpp"

namespace wavelane {
namespace {

constexpr int kMostLengthBits = 40;
// Hundreds of times what the deepest block can need, and small enough for sums in 32 bits.
constexpr uint64_t kMostChunkLength = 1 << 22;

int floor_log2(int value) { return std::bit_width(unsigned(value)) - 1; }

// T.800 table B.4.
int read_pass_count(HeaderBits& bits) {
  if (!bits.bit()) return 1;
  if (!bits.bit()) return 2;
  if (const int code = int(bits.bits(2)); code != 3) return 3 + code;
  if (const int code = int(bits.bits(5)); code != 31) return 6 + code;
  return 37 + int(bits.bits(7));
}

uint32_t checked_length(uint64_t length) {
  if (length > kMostChunkLength) throw PacketFault{"a packet header gives an impossible length"};
  return uint32_t(length);
}

[[noreturn]] void too_many_passes() {
  throw PacketFault{"a code-block has more coding passes than bit-planes"};
}

}  // namespace

void BlockHeader::include(uint8_t style, int planes, int zero_planes) {
  if (zero_planes >= planes) too_many_passes();
  if (planes > kMostPlanes) {
    fail(ErrorKind::unsupported, "unsupported: an ROI shift that makes more than ", kMostPlanes,
         " bit-planes");
  }
  band_planes_ = uint8_t(planes);
  planes_ = uint8_t(planes - zero_planes);
  coder_ = (style & kHt) != 0 ? Coder::undecided : Coder::classic;
}

void BlockHeader::read(HeaderBits& bits, uint8_t style, size_t block,
                       std::vector<Contribution>& out) {
  const Output output{block, out};
  int left = read_pass_count(bits);
  // An HT set in the last plane may end in empty refinement passes.
  if (passes_ + left > 3 * planes_) too_many_passes();
  while (bits.bit()) {
    if (++length_bits_ > kMostLengthBits) checked_length(UINT64_MAX);
  }
  if (coder_ == Coder::undecided) left -= read_undecided(bits, (style & kMixed) != 0, left, output);

  while (left > 0) {
    int passes = 1;
    if (coder_ == Coder::ht) {
      if (pass_kind(passes_) == kPropagation) passes = std::min(left, 2);
      add_ht(passes, read_length(bits, passes), output);
    } else {
      while (passes < left && !starts_segment(style, passes_ + passes)) ++passes;
      add_classic(style, passes, read_length(bits, passes), output);
    }
    left -= passes;
  }
}

uint32_t BlockHeader::read_length(HeaderBits& bits, int passes) const {
  return checked_length(bits.bits(length_bits_ + floor_log2(passes)));
}

// The new passes are all placeholders, or the last cleanup pass among them is the block's first,
// or, in a mixed stream, the block is classic. Only the length tells which, and its own width
// depends on the answer. Returns the passes that it accounts for.
int BlockHeader::read_undecided(HeaderBits& bits, bool mixed, int passes, const Output& out) {
  const int last = passes_ + passes - 1;
  const int through_cleanup = last - last % 3 - passes_ + 1;
  int width = 0;
  uint64_t length = 0;
  if (through_cleanup > 0) {
    width = length_bits_ + floor_log2(through_cleanup);
    length = bits.bits(width);
    const bool marked_ht =
        length_bits_ > kFirstLengthBits && length >> (width - 1) == 0;  // T.814 A.4.
    if (length > 1 && (!mixed || marked_ht)) {
      coder_ = Coder::ht;
      passes_ += through_cleanup - 1;
      add_ht(1, checked_length(length), out);
      return through_cleanup;
    }
  }
  length = bits.bits(length_bits_ + floor_log2(passes) - width, length);
  if (length == 0) {
    passes_ += passes;
  } else if (mixed) {
    coder_ = Coder::classic;
    add_classic(0, passes, checked_length(length), out);
  } else {
    throw PacketFault{"an HT code-block has bytes but no cleanup segment"};
  }
  return passes;
}

void BlockHeader::add_classic(uint8_t style, int passes, uint32_t length, const Output& out) {
  const auto segment = uint16_t(segment_of(style, passes_));
  passes_ += passes;
  if (pass_depth(passes_ - 1) >= planes_) too_many_passes();
  out.list.push_back({out.block, length, segment, passes_, planes_, uint8_t(planes_ - 1), false});
}

// T.814 B.3: an empty set, and empty refinement passes, leave the block as it was.
void BlockHeader::add_ht(int passes, uint32_t length, const Output& out) {
  const bool cleanup = pass_kind(passes_) == kCleanup;
  const int plane = planes_ - 1 - passes_ / 3;
  passes_ += passes;
  if (cleanup) set_has_cleanup_ = length > 0;
  set_has_refinement_ = !cleanup && (set_has_refinement_ || length > 0);
  if (set_has_refinement_ && !set_has_cleanup_) {
    throw PacketFault{"an HT set has refinement bytes but no cleanup bytes"};
  }
  if (set_has_refinement_ && plane == 0) too_many_passes();
  if (cleanup ? set_has_cleanup_ : set_has_refinement_) {
    out.list.push_back({out.block, length, uint16_t(cleanup ? kHtCleanup : kHtRefinement),
                        uint16_t((passes_ - 1) % 3 + 1), band_planes_, uint8_t(plane), true});
  }
}

}  // namespace wavelane
