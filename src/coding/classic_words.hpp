// Decodes one classic code-block (T.800 annex D) on one thread: a GPU lane, or the CPU where a
// batch has too few blocks to fill a vector.
//
// State is in words of 8 columns by 4 rows, in scan order: bit 4 * column + row. Only a word's
// pending samples are visited. A "window" is a word with one more column each side, in 40 bits.
#pragma once

#include "coding/classic_tables.hpp"
#include "coding/mq_decoder.hpp"

namespace wavelane {

/// What the blocks of one GPU group share: they meet at each word, and keep their copies of a word
/// side by side in memory. A block on the CPU is a group of one.
struct WordLayout {
  uint16_t count;    ///< Of blocks.
  uint16_t words;    ///< Across the widest.
  uint16_t stripes;  ///< In the tallest.
  uint16_t passes;   ///< In the longest.

  WL_FN void add(BlockCode code) {
    ++count;
    words = larger(words, uint16_t((code.width + 7) / 8));
    stripes = larger(stripes, uint16_t((code.height + 3) / 4));
    passes = larger(passes, code.passes);
  }

  /// Significance and signs with a border, visited, refined, and the bits of each plane.
  WL_FN uint32_t state_words() const {
    return count *
           (2 * (words + 2) * (stripes + 2) + (3 + pass_depth(passes - 1)) * words * stripes);
  }
};

template <int kContextStride>
class WordDecoder {
 public:
  /// `state` and `contexts` are this block's first word of each.
  WL_FN WordDecoder(WL_DEVICE const ClassicTables* tables, WordLayout group, BlockCode code,
                    WL_DEVICE uint32_t* state, WL_GROUP uint32_t* contexts)
      : tables_(tables),
        mq_(tables->mq_states, contexts),
        group_(group),
        code_(code),
        state_(state),
        bordered_((group.words + 2) * (group.stripes + 2)),
        area_(group.words * group.stripes) {
    if (code.passes == 0) return;
    for (int i = 0; i < 2 * bordered_ + 3 * area_; ++i) word(i) = 0;
  }

  /// `segments` is as `BlockTable::pack_segments` writes it, and `stream` has room for the longest,
  /// and two words. Returns false for a wrong segmentation symbol.
  WL_FN bool decode(WL_DEVICE const uint32_t* segments, WL_DEVICE uint32_t* stream) {
    bool sound = true;
    for (int pass = 0; pass < group_.passes; ++pass) {
      const bool live = pass < code_.passes;
      raw_ = is_raw_pass(code_.style, pass);
      if (live && starts_segment(code_.style, pass)) {
        mq_.start(stream, unstuff_segment(segments + 1, segments[0], raw_, stream), raw_);
        segments += 1 + (segments[0] + 3) / 4;
      }
      for (int stripe = 0; stripe < group_.stripes; ++stripe) {
        for (int x = 0; x < group_.words; ++x) {
          converge();
          if (live) decode_word(pass, x, stripe);
        }
      }
      if (!live) continue;
      if (pass_kind(pass) == kCleanup && (code_.style & kSegmentation) != 0) {
        sound &= mq_.uniform_bits(4) == kSegmentationSymbol;
      }
      if ((code_.style & kResetContexts) != 0) mq_.reset_contexts();
    }
    return sound;
  }

  /// Stores the coefficients that are not zero.
  template <class Sample>
  WL_FN void store(WL_DEVICE Sample* samples, uint32_t stride) {
    const int depth = pass_depth(code_.passes - 1);
    // If a propagation pass came last, samples that were significant before it lack its plane.
    const uint32_t lacking = pass_kind(code_.passes - 1) == kPropagation ? 2 : 1;
    for (int y = 0; y < code_.height; ++y) {
      for (int x = 0; 8 * x < code_.width; ++x) {
        if ((significant(x, y / 4) >> y % 4 & kFirstRow) == 0) continue;
        uint32_t magnitudes[8] = {};
        for (int plane = 0; plane <= depth; ++plane) {
          const uint32_t row = bits(plane, x, y / 4) >> y % 4;
          WL_UNROLL
          for (int i = 0; i < 8; ++i) magnitudes[i] = 2 * magnitudes[i] + (row >> 4 * i & 1);
        }
        const uint32_t signs = negative(x, y / 4) >> y % 4;
        WL_UNROLL
        for (int i = 0; i < 8; ++i) {
          if (magnitudes[i] == 0) continue;
          const uint32_t doubled = (2 * magnitudes[i] + smaller(magnitudes[i], lacking))
                                   << (code_.first_plane - depth);
          samples[uint64_t(y) * stride + 8 * x + i] = to_coefficient<Sample>(
              undo_roi_shift(doubled, code_.roi_shift), (signs >> 4 * i & 1) != 0, code_.keep_half);
        }
      }
    }
  }

 private:
  static constexpr uint32_t kFirstRow = 0x11111111;
  static constexpr uint32_t kLastRow = 0x88888888;
  static constexpr uint64_t kFirstWindowRow = 0x1111111111;
  static constexpr uint64_t kLastWindowRow = 0x8888888888;

  /// Windows of each sample's own significance, and of the samples above and below it.
  struct Neighborhood {
    uint64_t own;
    uint64_t above;
    uint64_t below;

    /// The word of the samples that have a significant neighbour.
    WL_FN uint32_t near() const {
      const uint64_t columns = own | above | below;
      return uint32_t(columns | columns >> 8 | (above | below) >> 4);
    }
  };

  WL_FN WL_DEVICE uint32_t& word(int index) const { return state_[index * group_.count]; }
  WL_FN int in_border(int x, int stripe) const { return (stripe + 1) * (group_.words + 2) + x + 1; }
  WL_FN WL_DEVICE uint32_t& significant(int x, int stripe) const {
    return word(in_border(x, stripe));
  }
  WL_FN WL_DEVICE uint32_t& negative(int x, int stripe) const {
    return word(bordered_ + in_border(x, stripe));
  }
  WL_FN WL_DEVICE uint32_t& bits(int plane, int x, int stripe) const {
    return word(2 * bordered_ + (2 + plane) * area_ + stripe * group_.words + x);
  }
  WL_FN WL_DEVICE uint32_t& visited(int x, int stripe) const { return bits(-2, x, stripe); }
  WL_FN WL_DEVICE uint32_t& refined(int x, int stripe) const { return bits(-1, x, stripe); }

  WL_FN uint64_t window(int index) const {
    return word(index - 1) >> 28 | uint64_t{word(index)} << 4 |
           uint64_t{word(index + 1) & 15} << 36;
  }

  WL_FN bool sees_below() const { return (code_.style & kCausal) == 0; }

  WL_FN Neighborhood neighborhood(int x, int stripe) const {
    const uint64_t own = window(in_border(x, stripe));
    const uint64_t next = sees_below() ? window(in_border(x, stripe + 1)) : 0;
    return {
        own,
        (own << 1 & ~kFirstWindowRow) | (window(in_border(x, stripe - 1)) >> 3 & kFirstWindowRow),
        (own >> 1 & ~kLastWindowRow) | (next << 3 & kLastWindowRow)};
  }

  WL_FN void decode_word(int pass, int x, int stripe) {
    const int rows = smaller(code_.height - 4 * stripe, 4);
    const int columns = smaller(code_.width - 8 * x, 8);
    if (rows <= 0 || columns <= 0) return;
    const uint32_t inside = ((1U << rows) - 1) * kFirstRow & 0xFFFFFFFF >> (32 - 4 * columns);
    const Neighborhood around = neighborhood(x, stripe);
    const auto own = uint32_t(around.own >> 4);
    WL_DEVICE uint32_t& plane = bits(pass_depth(pass), x, stripe);

    if (pass_kind(pass) == kRefinement) {
      plane |= refine(own & ~visited(x, stripe), around.near(), refined(x, stripe));
      return;
    }
    const bool cleanup = pass_kind(pass) == kCleanup;
    uint32_t coded = 0;
    const uint32_t pending = inside & ~own & (cleanup ? ~visited(x, stripe) : around.near());
    const uint32_t fresh = pending == 0 ? 0
                                        : find_significant(x, stripe, around, pending,
                                                           cleanup ? 0 : inside & ~own, coded);
    plane = cleanup ? plane | fresh : fresh;
    if (!cleanup) visited(x, stripe) = coded;
  }

  WL_FN uint32_t refine(uint32_t pending, uint32_t near, WL_DEVICE uint32_t& refined) {
    const uint32_t seen = refined;
    refined = seen | pending;
    uint32_t ones = 0;
    for (; pending != 0; pending &= pending - 1) {
      const uint32_t sample = pending & (0U - pending);
      const int context = int{((seen | near) & sample) != 0} + int{(seen & sample) != 0};
      ones |= sample * (raw_ ? mq_.raw_bit() : mq_.decode(kRefinementContexts + context));
    }
    return ones;
  }

  // `reachable` is the samples that become pending once a neighbour is significant; it is zero in a
  // cleanup pass, which has runs instead. Returns the samples that become significant.
  WL_FN uint32_t find_significant(int x, int stripe, Neighborhood around, uint32_t pending,
                                  uint32_t reachable, WL_THREAD uint32_t& coded) {
    uint64_t signs = window(bordered_ + in_border(x, stripe));
    const uint32_t signs_over = negative(x, stripe - 1) >> 3 & kFirstRow;
    const uint32_t signs_under = sees_below() ? negative(x, stripe + 1) << 3 & kLastRow : 0;
    uint32_t fresh = 0;
    while (pending != 0) {
      int i = lowest_bit(pending);
      uint32_t own = uint32_t(around.own >> i);
      uint32_t above = uint32_t(around.above >> i);
      uint32_t below = uint32_t(around.below >> i);
      const bool in_run = reachable == 0 && i % 4 == 0 && (pending >> i & 15) == 15 &&
                          ((own | above | below) & 0xFFF) == 0;
      const uint32_t spread = (above & 0x111) | (own & 0x111) << 1 | (below & 0x111) << 2;
      const int context =
          tables_->zero_contexts[code_.orientation]
                                [(spread & 7) | (spread >> 1 & 070) | (spread >> 2 & 0700)];
      const bool hit =
          (raw_ ? mq_.raw_bit() : mq_.decode(in_run ? int{kRunContext} : context)) != 0;
      if (in_run) {
        i += hit ? int(mq_.uniform_bits(2)) : 3;
        own = above = below = 0;
      }
      const uint32_t sample = 1U << i;
      pending &= 0U - (sample << 1);
      coded |= sample;
      if (!hit) continue;

      const auto word_signs = uint32_t(signs >> 4);
      const auto sides = uint32_t(signs >> i);
      const uint32_t sign_above = ((word_signs << 1 & ~kFirstRow) | signs_over) >> i & 1;
      const uint32_t sign_below = ((word_signs >> 1 & ~kLastRow) | signs_under) >> i & 1;
      const uint32_t rule =
          tables_->sign_contexts[(own & 1) | (own >> 7 & 2) | (above >> 2 & 4) | (below >> 1 & 8) |
                                 (sides & 1) << 4 | (sides >> 3 & 32) | sign_above << 6 |
                                 sign_below << 7];
      const uint32_t sign = raw_ ? mq_.raw_bit() : mq_.decode(int(rule & 31)) ^ rule >> 7;
      const uint32_t next_down = sample << 1 & ~kFirstRow;
      const uint32_t next_up = sample >> 1 & ~kLastRow;
      fresh |= sample;
      signs |= uint64_t{sign} << (i + 4);
      around.own |= uint64_t{sample} << 4;
      around.above |= uint64_t{next_down} << 4;
      around.below |= uint64_t{next_up} << 4;
      pending |= (next_down | (sample | next_down | next_up) << 4) & reachable;
    }
    significant(x, stripe) = uint32_t(around.own >> 4);
    negative(x, stripe) = uint32_t(signs >> 4);
    return fresh;
  }

  WL_DEVICE const ClassicTables* tables_;
  MqDecoder<kContextStride> mq_;
  WordLayout group_;
  BlockCode code_;
  WL_DEVICE uint32_t* state_;
  int bordered_;  ///< Words in an array with a border,
  int area_;      ///< and in one without.
  bool raw_ = false;
};

}  // namespace wavelane
