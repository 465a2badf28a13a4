// Makes the symbols of all of a block's passes (T.800 D.3), and measures their gains.
//
// Each vector of samples goes through all planes while its neighbours are in registers, and adds to
// the string of every pass. Planes are counted here as depths: 1 for the last that is coded.
#if defined(WAVELANE_SYMBOLS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WAVELANE_SYMBOLS_INL_H
#undef WAVELANE_SYMBOLS_INL_H
#else
#define WAVELANE_SYMBOLS_INL_H
#endif

#include <cmath>

#include "cpu/classic/codeword.hpp"
#include "cpu/classic/scan-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavelane::HWY_NAMESPACE {

class BlockSymbols {
 public:
  BlockSymbols(const BlockInput& block, const ScannedBlock& scan, Scratch& scratch)
      : block_(block),
        scan_(scan),
        // A column has at most ten symbols in a pass. An odd number of cache lines spreads the
        // strings' ends over the cache.
        room_((round_up(scan.stripes * block.width * 10, kAlignment) + 2 * kAlignment) |
              kAlignment),
        strings_(scratch.take<uint8_t>(3 * scan.planes * room_)),
        ends_(scratch.take<uint8_t*>(3 * scan.planes)),
        sums_(scratch.take<Sum>(3 * scan.planes)),
        passes_(scratch.take<SymbolPass>(3 * scan.planes)) {
    for (int i = 0; i < 3 * scan.planes; ++i) {
      ends_[i] = strings_ + i * room_;
      sums_[i] = hn::Zero(Tag<uint64_t>());
    }
    for (size_t stripe = 0; stripe < scan.stripes; ++stripe) {
      for (size_t vector = 0; vector < scan.across; ++vector) add_vector(stripe, vector);
    }
  }

  std::span<const SymbolPass> passes(int count) {
    for (int pass = 0; pass < count; ++pass) {
      const int depth = scan_.planes - pass_depth(pass);
      const size_t index = string_of(depth, pass_kind(pass));
      uint8_t* end = ends_[index];
      if (pass_kind(pass) == kCleanup && (block_.style & kSegmentation) != 0) {
        for (int bit = 3; bit >= 0; --bit)
          *end++ = symbol(kUniformContext, kSegmentationSymbol >> bit & 1);
      }
      passes_[pass] = {{strings_ + index * room_, end}, 0};
      if (block_.weight != 0)
        passes_[pass].gain = gain(depth, pass_kind(pass), passes_[pass].symbols.size());
    }
    return {passes_, size_t(count)};
  }

 private:
  using Sum = Vec<uint64_t>;

  /// What holds for a vector of samples in every plane.
  struct Samples {
    Neighbours near;
    V8 level;
    V8 highest;  ///< Of the neighbours.
    V8 inside;
    V8 quiet_from;  ///< The column is coded as a run in cleanup passes above this level.
    V8 sign;        ///< The symbols for the sign, coded or raw,
    V8 raw_sign;
    V8 first_refinement;  ///< and for a zero in the first refinement pass.
  };

  static constexpr size_t string_of(int depth, PassKind kind) {
    return 3 * size_t(depth - 1) + kind;
  }

  WL_INLINE static M8 reaches(V8 levels, V8 pass) { return hn::Not(small_less(levels, pass)); }

  WL_INLINE static V8 highest_in_column(V8 v) {
    v = hn::Max(v, as_bytes(hn::RotateRight<16>(as_columns(v))));
    return hn::Max(v, as_bytes(hn::RotateRight<8>(as_columns(v))));
  }

  // T.800 tables D.2 and D.3, by five times the horizontal sum of signs plus the vertical, plus 12.
  WL_INLINE void find_signs(size_t stripe, size_t vector, Samples& s) const {
    static constexpr ByteTable kSymbols = make_table(25, [](int i) {
      const SignContext sign = sign_context(i / 5 - 2, i % 5 - 2);
      return symbol(kSignContexts + sign.context, sign.flip ? 1 : 0);
    });
    const Columns own = scan_.signs(stripe, vector, 0);
    const auto vote = [&](V8 sum, V8 level, V8 sign)
                          HWY_ATTR { return add_if(reaches(level, s.level), sum, sign); };
    const V8 across = vote(vote(k8(2), s.near.left, scan_.signs(stripe, vector, -1).same()),
                           s.near.right, scan_.signs(stripe, vector, 1).same());
    const V8 times_five = across + as_bytes(hn::ShiftLeft<2>(as_columns(across))) + k8(2);
    const V8 pattern = vote(vote(times_five, s.near.up, own.up()), s.near.down, own.down());
    s.raw_sign = own.same();
    s.sign = lookup<25>(kSymbols, pattern) ^ (own.same() & k8(0x80));
  }

  WL_INLINE void add_vector(size_t stripe, size_t vector) {
    const Columns before = scan_.levels(stripe, vector, -1);
    const Columns own = scan_.levels(stripe, vector, 0);
    const Columns after = scan_.levels(stripe, vector, 1);
    const V8 zero = k8(0);
    Samples s{{before, own, after},
              own.same(),
              zero,
              scan_.inside(stripe, vector),
              zero,
              zero,
              zero,
              zero};
    s.highest = hn::Max(s.near.highest_but_up(), s.near.up);
    const V8 around = hn::Max(s.highest, s.level);
    const size_t columns =
        std::min(block_.width - vector * ScannedBlock::kColumns, ScannedBlock::kColumns);
    const bool whole_columns = 4 * stripe + 4 <= block_.height;

    // In the planes above all of these samples and their neighbours, each column is an empty run.
    int depth = scan_.planes;
    for (; whole_columns && depth > 0 && !any(reaches(around, k8(2 * depth))); --depth) {
      uint8_t*& end = ends_[string_of(depth, kCleanup)];
      std::memset(std::exchange(end, end + columns), symbol(kRunContext), ScannedBlock::kColumns);
    }
    if (depth == 0) return;

    // A run is decided before the column's own samples are coded, so those count as later ones.
    s.quiet_from = highest_in_column(
        hn::Max(hn::Max(s.near.highest_but_up(), s.near.up & by_row(0xFF)),
                hn::Max(hn::SaturatedSub(s.level, k8(1)), hn::AndNot(s.inside, k8(127)))));
    find_signs(stripe, vector, s);
    // Refinement follows the whole propagation pass, so later neighbours count as earlier ones do.
    const V8 later =
        hn::Max(hn::Max(hn::Max(after.same(), after.up()), hn::Max(after.down(), own.down())),
                before.down());
    s.first_refinement = add_if(reaches(hn::Max(s.highest, later), (s.level | k8(1)) - k8(2)),
                                k8(symbol(kRefinementContexts)), k8(1));
    const V8* bytes = scan_.bytes(stripe, vector);
    for (; depth > 0; --depth) add_plane(s, window(bytes, depth), depth);
  }

  // The bit of each magnitude at `depth` in bit 7, and those below it.
  WL_INLINE V8 window(const V8* bytes, int depth) const {
    const int bit = block_.fraction_bits + block_.last_plane + depth - 1;
    const V8 own = hn::ShiftLeftSame(bytes[bit / 8], 7 - bit % 8);
    if (block_.weight == 0 || bit < 8 || bit % 8 == 7) return own;
    return own | hn::ShiftRightSame(bytes[bit / 8 - 1], bit % 8 + 1);
  }

  WL_INLINE void add_plane(const Samples& s, V8 bits, int depth) {
    const V8 cleanup = k8(2 * depth);
    const V8 decision = bits & k8(0x80);
    const M8 refined = small_less(cleanup + k8(1), s.level);
    if (any(refined)) {
      const V8 context = hn::IfThenElse(small_less(cleanup + k8(3), s.level),
                                        k8(symbol(kRefinementContexts + 2)), s.first_refinement);
      uint8_t*& end = ends_[string_of(depth, kRefinement)];
      end = store_nonzero(hn::IfThenElseZero(refined, context | decision), end);
      measure(depth, kRefinement, refined, absolute(bits ^ k8(0x80)));
    }

    const M8 open = hn::AndNot(refined, hn::MaskFromVec(s.inside));
    if (!any(open)) return;
    const M8 propagated = hn::And(open, small_less(cleanup, s.highest));
    const V8 zeros = zero_symbols(s.near, add_if(propagated, cleanup - k8(1), k8(1))) | decision;
    const M8 hits = hn::And(open, top_bit(bits));
    if (any(propagated)) {
      const bool raw = is_raw_pass(block_.style, 3 * (scan_.planes - depth) - 2);
      const M8 own_hits = hn::And(propagated, hits);
      uint8_t*& end = ends_[string_of(depth, kPropagation)];
      end = store_nonzero({hn::IfThenElseZero(propagated, zeros),
                           hn::IfThenElseZero(own_hits, raw ? s.raw_sign : s.sign)},
                          end);
      measure(depth, kPropagation, own_hits, bits - k8(96));
    }
    const M8 left = hn::AndNot(propagated, open);
    if (!any(left)) return;
    const M8 own_hits = hn::And(left, hits);
    add_cleanup(hn::IfThenElseZero(left, zeros), hn::IfThenElseZero(own_hits, s.sign),
                small_less(s.quiet_from, cleanup), ends_[string_of(depth, kCleanup)]);
    measure(depth, kCleanup, own_hits, bits - k8(96));
  }

  // T.800 table D.1. Neighbours count if their level is above `below`.
  WL_INLINE V8 zero_symbols(const Neighbours& near, V8 below) const {
    static constexpr auto kSymbols = [] {
      std::array<ByteTable, 4> tables;
      for (int orientation = kLL; orientation <= kHH; ++orientation) {
        tables[orientation] = make_table(45, [=](int i) {
          return symbol(zero_context(orientation, i / 15, i % 15 / 5, i % 5));
        });
      }
      return tables;
    }();
    const auto count = [&](V8 first, V8 second, int weight) HWY_ATTR {
      return add_if(small_less(below, first),
                    hn::IfThenElseZero(small_less(below, second), k8(weight)), k8(weight));
    };
    const V8 sum = count(near.left, near.right, 15) + count(near.up, near.down, 5) +
                   count(near.diagonal[0], near.diagonal[1], 1) +
                   count(near.diagonal[2], near.diagonal[3], 1);
    return lookup<45>(kSymbols[block_.orientation], sum);
  }

  // T.800 D.3.4: a run's symbols take the place of the zero symbols up to its first one.
  WL_INLINE static void add_cleanup(V8 zeros, V8 signs, M8 in_run, uint8_t*& end) {
    const V32 ones = as_columns(hn::IfThenElseZero(hn::And(in_run, nonzero(signs)), k8(1)));
    const V8 empty_run =
        as_bytes(hn::IfThenElseZero(hn::Eq(ones, k32(0)), k32(symbol(kRunContext))));
    if (!any(nonzero(ones))) {
      end = store_nonzero({hn::IfThenElse(in_run, empty_run, zeros), signs}, end);
      return;
    }
    const V32 first = ones & (k32(0) - ones);
    const M8 is_first = nonzero(as_bytes(first));
    const V8 after_first = zeros & as_bytes(k32(0) - hn::ShiftLeft<8>(first));
    const V8 uniform = k8(symbol(kUniformContext));
    const V8 run = hn::IfThenElse(is_first, uniform | by_row(0x80008000), after_first | empty_run);
    end = store_nonzero({hn::IfThenElseZero(is_first, k8(symbol(kRunContext, 1))),
                         hn::IfThenElseZero(is_first, uniform | by_row(0x80800000)),
                         hn::IfThenElse(in_run, run, zeros), signs},
                        end);
  }

  WL_INLINE void measure(int depth, PassKind kind, M8 coded, V8 terms) {
    if (block_.weight == 0) return;
    sums_[string_of(depth, kind)] += hn::SumsOf8(hn::IfThenElseZero(coded, terms));
  }

  WL_INLINE float gain(int depth, PassKind kind, size_t symbols) const {
    const int plane = block_.last_plane + depth - 1;
    const uint64_t sum =
        hn::GetLane(hn::SumOfLanes(Tag<uint64_t>(), sums_[string_of(depth, kind)]));
    return pass_gain(kind, plane, plane + block_.fraction_bits == 0, uint32_t(sum),
                     uint32_t(symbols), block_.weight);
  }

  const BlockInput& block_;
  const ScannedBlock& scan_;
  size_t room_;  ///< For each string.
  uint8_t* strings_;
  uint8_t** ends_;
  Sum* sums_;
  SymbolPass* passes_;
};

}  // namespace wavelane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
