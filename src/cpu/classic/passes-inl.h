// The three coding passes of the classic coder (T.800 D.3), for a block in each byte lane.
//
// All lanes walk the same stripe and column, under masks. A column's state is one byte a lane:
//
//   bit            6   5   4   3   2   1   0
//   significant        B  r3  r2  r1  r0   A     A, B: the rows just above and below the stripe
//   negative       B  r3  r2  r1  r0   A
//   the others            r3  r2  r1  r0
#if defined(WAVELANE_PASSES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WAVELANE_PASSES_INL_H
#undef WAVELANE_PASSES_INL_H
#else
#define WAVELANE_PASSES_INL_H
#endif

#include "base/buffer_pool.hpp"
#include "cpu/classic/mq_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavelane::HWY_NAMESPACE {

constexpr int kOwnRows = 0b11110;

/// A byte for each lane, column and stripe, with a border of one column and one stripe.
class ColumnArray {
 public:
  ColumnArray() = default;
  ColumnArray(Scratch& scratch, size_t width, size_t stripes)
      : stride_(width + 2), size_(stride_ * (stripes + 2)), columns_(scratch.take<V8>(size_)) {}

  void clear() { std::fill_n(columns_, size_, k8(0)); }
  V8* stripe(ptrdiff_t index) const { return columns_ + (index + 1) * stride_ + 1; }

 private:
  size_t stride_ = 0;
  size_t size_ = 0;
  V8* columns_ = nullptr;
};

struct Contexts {
  V8 zero[9];
  V8 sign[5];
  V8 refinement[3];
  V8 run;
  V8 uniform;

  WL_INLINE void reset() {
    std::fill_n(zero, 9, k8(0));
    std::fill_n(sign, 5, k8(0));
    std::fill_n(refinement, 3, k8(0));
    zero[0] = k8(initial_state(kZeroContexts));
    run = k8(initial_state(kRunContext));
    uniform = k8(initial_state(kUniformContext));
  }
};

/// What the passes know of a batch.
struct LaneBlocks {
  size_t width;  ///< Of the widest block.
  size_t stripes;
  bool causal;
  V8 orientation;  ///< 8 * `context_class`.
  V8* in_column;   ///< For each column, `kOwnRows` in the lanes whose block has it.
  V8* in_stripe;   ///< For each stripe, the rows that each lane's block has.
  ColumnArray significant;
  ColumnArray negative;
  ColumnArray visited;  ///< By this plane's propagation pass.
  ColumnArray refined;
  Contexts contexts;
};

/// LL and LH bands share their contexts.
constexpr int context_class(int orientation) { return orientation == kHH ? 2 : orientation & 1; }

/// The contexts of table D.1, as a lookup of a weighted count of the neighbours. Bands other than
/// HH count 15 for one along their low-pass direction, 5 for one across it, and 1 for a diagonal.
/// HH counts 5 for any that is not diagonal, from 31 up.
class ZeroContexts {
 public:
  /// The low three bits of each argument are a column's rows around the sample.
  WL_INLINE static V8 find(V8 left, V8 middle, V8 right, V8 orientation) {
    const V8 sum = lookup<24>(kSide, hn::OrAnd(orientation, left, k8(7))) +
                   lookup<24>(kSide, hn::OrAnd(orientation, right, k8(7))) +
                   lookup<24>(kMiddle, hn::OrAnd(orientation, middle, k8(7)));
    return lookup<56>(kContext, hn::Min(sum, lookup<24>(kCeiling, orientation)));
  }

 private:
  static constexpr int kFirstHH = 31;
  static constexpr ByteTable kSide = make_table(
      24, [](int i) { return (i / 8 == 0 ? 15 : 5) * (i >> 1 & 1) + (i & 1) + (i >> 2 & 1); });
  static constexpr ByteTable kMiddle = make_table(24, [](int i) {
    return (i / 8 == 1 ? 15 : 5) * ((i & 1) + (i >> 2 & 1)) + (i / 8 == 2 ? kFirstHH : 0);
  });
  static constexpr ByteTable kCeiling =
      make_table(24, [](int i) { return i / 8 == 2 ? 255 : kFirstHH - 1; });
  static constexpr ByteTable kContext = make_table(56, [](int i) {
    return i < kFirstHH ? zero_context(kLL, i / 15, i % 15 / 5, i % 5)
                        : zero_context(kHH, (i - kFirstHH) / 5, 0, (i - kFirstHH) % 5);
  });
};

/// The rows that have a significant neighbour, or are significant themselves.
WL_INLINE V8 near_significant(V8 left, V8 middle, V8 right) {
  const V8 columns = hn::Or3(left, middle, right);
  return hn::Or3(left | right, columns + columns, shift_right_dirty<1>(columns));
}

/// The propagation pass and the cleanup pass, which differ in the samples that they visit.
template <class Decoder, bool kIsCleanup>
class SignificancePass {
 public:
  /// `bits` takes the plane's magnitude bits. `live` is all ones in the lanes that have this pass.
  HWY_NOINLINE static void run(LaneBlocks& blocks, Decoder& decoder, V8 live,
                               const ColumnArray& bits) {
    SignificancePass pass(blocks, decoder);
    for (size_t stripe = 0; stripe < blocks.stripes; ++stripe) {
      pass.run_stripe(blocks, ptrdiff_t(stripe), live & blocks.in_stripe[stripe], bits);
    }
    decoder = pass.decoder_;
    blocks.contexts = pass.contexts_;
  }

 private:
  WL_INLINE SignificancePass(const LaneBlocks& blocks, const Decoder& decoder)
      : decoder_(decoder), contexts_(blocks.contexts), orientation_(blocks.orientation) {}

  WL_INLINE void run_stripe(const LaneBlocks& blocks, ptrdiff_t stripe, V8 rows,
                            const ColumnArray& plane) {
    V8* significant = blocks.significant.stripe(stripe);
    V8* negative = blocks.negative.stripe(stripe);
    V8* visited = blocks.visited.stripe(stripe);
    V8* bits = plane.stripe(stripe);
    const ptrdiff_t down = blocks.significant.stripe(stripe + 1) - significant;
    const V8 seen_above = k8(blocks.causal ? 0 : 0xFF);
    const V8* in_column = blocks.in_column;

    middle_ = k8(0);
    right_ = significant[0];
    for (ptrdiff_t x = 0, width = ptrdiff_t(blocks.width); x < width; ++x) {
      left_ = middle_;
      middle_ = right_;
      right_ = significant[x + 1];
      open_ = hn::AndNot(middle_, rows & in_column[x]);
      forced_ = k8(0);
      if constexpr (kIsCleanup) {
        open_ = hn::AndNot(visited[x], open_);
        decode_run();
        if (!any(nonzero(open_ | forced_))) continue;
      } else if (!any(has_any(open_, near_significant(left_, middle_, right_)))) {
        visited[x] = bits[x] = k8(0);
        continue;
      }

      const V8 before = middle_;
      signs_ = negative[x];
      const V8 left_negative = shift_right_dirty<1>(negative[x - 1]);
      const V8 right_negative = shift_right_dirty<1>(negative[x + 1]);
      const V8 any_negative = left_negative | right_negative;
      const V8 any_positive = (left_ ^ left_negative) | (right_ ^ right_negative);
      leans_positive_ = hn::AndNot(any_negative, any_positive);
      leans_negative_ = hn::AndNot(any_positive, any_negative);
      visited_ = k8(0);
      decode_row<0>();
      decode_row<1>();
      decode_row<2>();
      decode_row<3>();

      significant[x] = middle_;
      negative[x] = signs_;
      bits[x] = kIsCleanup ? bits[x] | (middle_ ^ before) : middle_ ^ before;
      if constexpr (!kIsCleanup) visited[x] = visited_;
      // The first and last rows are also the neighbouring stripes' B and A.
      const auto up = [](V8 column) HWY_ATTR {
        return hn::BitCast(d8, hn::ShiftLeft<4>(hn::BitCast(d16, column)));
      };
      significant[x - down] = hn::OrAnd(significant[x - down], up(middle_), seen_above & k8(0x20));
      negative[x - down] = hn::OrAnd(negative[x - down], up(signs_), seen_above & k8(0x40));
      significant[x + down] =
          hn::OrAnd(significant[x + down], shift_right_dirty<4>(middle_), k8(1));
      negative[x + down] = hn::OrAnd(negative[x + down], shift_right_dirty<4>(signs_), k8(2));
    }
  }

  // Where a whole column has no significant neighbour, one decision stands for its four samples.
  WL_INLINE void decode_run() {
    const M8 in_run = hn::Eq(hn::Or3(left_, middle_, right_) | (open_ ^ k8(kOwnRows)), k8(0));
    if (!any(in_run)) return;
    const M8 broken = hn::And(in_run, top_bit(decoder_.decode(contexts_.run, in_run)));
    open_ = hn::IfThenZeroElse(in_run, open_);
    if (!any(broken)) return;
    const M8 lower_pair = top_bit(decoder_.decode(contexts_.uniform, broken));
    const M8 second = top_bit(decoder_.decode(contexts_.uniform, broken));
    forced_ = hn::IfThenElseZero(broken, hn::IfThenElse(lower_pair, k8(8), k8(2)));
    forced_ = add_if(second, forced_, forced_);
    open_ = hn::OrAnd(open_, k8(0) - forced_ - forced_, k8(kOwnRows));
  }

  template <int kRow>
  WL_INLINE void decode_row() {
    const V8 row = k8(2 << kRow);
    M8 active = hn::TestBit(open_, row);
    if constexpr (!kIsCleanup) {
      active = hn::And(active, has_any(hn::Or3(left_, middle_, right_), k8(7 << kRow)));
      visited_ = add_if(active, visited_, row);
    }
    M8 hit = hn::TestBit(forced_, row);
    if (any(active)) {
      const V8 context =
          ZeroContexts::find(shift_right_dirty<kRow>(left_), shift_right_dirty<kRow>(middle_),
                             shift_right_dirty<kRow>(right_), orientation_);
      const M8 decided = hn::And(active, top_bit(decoder_.decode(contexts_.zero, context, active)));
      hit = kIsCleanup ? hn::Or(hit, decided) : decided;
    } else if (!kIsCleanup) {
      return;
    }
    if (!any(hit)) return;

    // Bits 0 and 1 are the significance and sign above; 2 and 3, below.
    const V8 column = (k8(5 << kRow) & middle_) | hn::AndNot(k8(5 << kRow), signs_);
    V8 pattern = lookup<16>(kVerticalVotes, shift_right_dirty<kRow>(column) & k8(15));
    pattern = add_if(hn::TestBit(leans_positive_, row), pattern, k8(3));
    pattern = add_if(hn::TestBit(leans_negative_, row), pattern, k8(-3));
    V8 sign = decoder_.decode(contexts_.sign, lookup<16>(kSignContext, pattern), hit);
    if constexpr (!Decoder::kRaw) sign ^= pattern - k8(4);  // The patterns below 4 flip it.
    middle_ = add_if(hit, middle_, row);
    signs_ = add_if(hn::And(hit, top_bit(sign)), signs_, k8(4 << kRow));
  }

  /// A sign pattern is 4 + 3 * horizontal vote + vertical vote.
  static constexpr ByteTable kVerticalVotes = make_table(16, [](int i) {
    const auto vote = [](int bits) { return (bits & 1) == 0 ? 0 : (bits & 2) == 0 ? 1 : -1; };
    return 4 + std::clamp(vote(i) + vote(i >> 2), -1, 1);
  });
  static constexpr ByteTable kSignContext =
      make_table(9, [](int i) { return sign_context(i / 3 - 1, i % 3 - 1).context; });

  Decoder decoder_;
  Contexts contexts_;
  V8 orientation_;
  // The current column.
  V8 left_, middle_, right_;  ///< Significance.
  V8 signs_;
  V8 leans_positive_, leans_negative_;  ///< The horizontal votes on each row's sign.
  V8 open_;                             ///< Rows that the pass may visit.
  V8 forced_;                           ///< The row that ends a run, known to be significant.
  V8 visited_;
};

template <class Decoder>
HWY_NOINLINE void refine(LaneBlocks& blocks, Decoder& saved, V8 live, const ColumnArray& plane) {
  Decoder decoder = saved;
  V8 states[3] = {blocks.contexts.refinement[0], blocks.contexts.refinement[1],
                  blocks.contexts.refinement[2]};
  live &= k8(kOwnRows);
  for (ptrdiff_t stripe = 0; stripe < ptrdiff_t(blocks.stripes); ++stripe) {
    const V8* significant = blocks.significant.stripe(stripe);
    const V8* visited = blocks.visited.stripe(stripe);
    V8* refined = blocks.refined.stripe(stripe);
    V8* plane_bits = plane.stripe(stripe);
    for (ptrdiff_t x = 0, width = ptrdiff_t(blocks.width); x < width; ++x) {
      V8 pending = hn::AndNot(visited[x], significant[x] & live);
      if (!any(nonzero(pending))) continue;
      const V8 near = near_significant(significant[x - 1], significant[x], significant[x + 1]);
      const V8 seen = refined[x];
      V8 bits = plane_bits[x];
      refined[x] = seen | pending;
      // No context depends on this pass, so each lane takes its own next row.
      do {
        const V8 row = pending & (k8(0) - pending);
        const V8 context = hn::IfThenElse(has_any(seen, row), k8(2), hn::Min(near & row, k8(1)));
        bits = add_if(top_bit(decoder.decode(states, context, nonzero(row))), bits, row);
        pending ^= row;
      } while (any(nonzero(pending)));
      plane_bits[x] = bits;
    }
  }
  saved = decoder;
  std::copy_n(states, 3, blocks.contexts.refinement);
}

}  // namespace wavelane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
