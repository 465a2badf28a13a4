// The classic block decoder as T.800 annexes C and D describe it.
#include "cpu/plain.hpp"

#include <array>
#include <tuple>

#include "coding/classic_rules.hpp"

namespace wavelane {
namespace {

// The bytes of a codeword segment. A marker, or the end, is followed by ones for ever.
class SegmentBytes {
 public:
  explicit SegmentBytes(std::vector<uint8_t> bytes = {}) : bytes_(std::move(bytes)) {}

  /// The next byte, and how many bits it adds: seven after 0xFF.
  std::pair<uint32_t, int> next() {
    const bool stuffed = position_ > 0 && bytes_[position_ - 1] == 0xFF;
    if (position_ == bytes_.size() || (stuffed && bytes_[position_] > 0x8F)) return {0xFF, 8};
    return {bytes_[position_++], stuffed ? 7 : 8};
  }

 private:
  std::vector<uint8_t> bytes_;
  size_t position_ = 0;
};

class SymbolDecoder {
 public:
  SymbolDecoder() { reset_contexts(); }

  void reset_contexts() {
    for (int label = 0; label < kContextCount; ++label)
      contexts_[label] = {initial_state(label), 0};
  }

  void start(std::vector<uint8_t> segment, bool raw) {
    bytes_ = SegmentBytes(std::move(segment));
    raw_ = raw;
    c_ = 0;
    count_ = 0;
    if (raw) return;
    for (int i = 0; i < 15; ++i) shift_code();
    a_ = 0x8000;
  }

  bool raw() const { return raw_; }

  int decode(int label) { return raw_ ? raw_bit() : decide(contexts_[label]); }

 private:
  struct Context {
    int state;
    int mps;
  };

  int raw_bit() {
    if (count_ == 0) std::tie(c_, count_) = bytes_.next();
    return int(c_ >> --count_ & 1);
  }

  // BYTEIN, and one step of RENORMD for C. A stuffed byte overlaps the bit before it.
  void shift_code() {
    if (count_ == 0) {
      const auto [byte, bits] = bytes_.next();
      c_ += byte << (16 - bits);
      count_ = bits;
    }
    c_ <<= 1;
    --count_;
  }

  // T.800 figures C.15 to C.17.
  int decide(Context& context) {
    const MqState& state = kMqStates[context.state];
    a_ -= state.qe;
    bool less_probable = a_ < state.qe;
    if (c_ >> 16 < state.qe) {
      less_probable = !less_probable;
      a_ = state.qe;
    } else {
      c_ -= uint32_t{state.qe} << 16;
      if (a_ >= 0x8000) return context.mps;
    }
    const int decision = less_probable ? 1 - context.mps : context.mps;
    if (less_probable && state.switches) context.mps = decision;
    context.state = less_probable ? state.after_lps : state.after_mps;
    for (; a_ < 0x8000; a_ <<= 1) shift_code();
    return decision;
  }

  std::array<Context, kContextCount> contexts_{};
  SegmentBytes bytes_;
  bool raw_ = false;
  uint32_t a_ = 0;
  uint32_t c_ = 0;
  int count_ = 0;
};

class ClassicDecoder {
 public:
  explicit ClassicDecoder(const BlockJob& job) : job_(job), code_(job.code), block_(job.code) {}

  void run() {
    for (int pass = 0; pass < code_.passes; ++pass) {
      if (starts_segment(code_.style, pass)) {
        symbols_.start(job_.segment(segment_of(code_.style, pass)), is_raw_pass(code_.style, pass));
      }
      plane_ = code_.first_plane - pass_depth(pass);
      switch (pass_kind(pass)) {
        case kPropagation: propagate(); break;
        case kRefinement: refine(); break;
        case kCleanup: clean_up(); break;
      }
      if ((code_.style & kResetContexts) != 0) symbols_.reset_contexts();
    }
    block_.store(*job_.out);
  }

 private:
  int significance(int x, int y, int dx, int dy) {
    return block_.neighbor(x, y, dx, dy).significant() ? 1 : 0;
  }

  int sign_vote(int x, int y, int dx, int dy) {
    return significance(x, y, dx, dy) * (block_.neighbor(x, y, dx, dy).negative ? -1 : 1);
  }

  bool is_pending(int x, int y) {
    return !block_.at(x, y).significant() && block_.at(x, y).plane != plane_;
  }

  // D.3.2.
  void make_significant(int x, int y) {
    const SignContext sign = sign_context(sign_vote(x, y, -1, 0) + sign_vote(x, y, 1, 0),
                                          sign_vote(x, y, 0, -1) + sign_vote(x, y, 0, 1));
    const bool decision = symbols_.decode(kSignContexts + sign.context) != 0;
    block_.at(x, y) = {PlainBlock::Magnitude{1} << plane_, plane_,
                       decision != (sign.flip && !symbols_.raw())};
  }

  // D.3.1.
  void decode_significance(int x, int y) {
    const int diagonal = significance(x, y, -1, -1) + significance(x, y, 1, -1) +
                         significance(x, y, -1, 1) + significance(x, y, 1, 1);
    const int context =
        zero_context(code_.orientation, significance(x, y, -1, 0) + significance(x, y, 1, 0),
                     significance(x, y, 0, -1) + significance(x, y, 0, 1), diagonal);
    block_.at(x, y).plane = plane_;
    if (symbols_.decode(kZeroContexts + context) != 0) make_significant(x, y);
  }

  void propagate() {
    block_.scan([&](int x, int y) {
      if (is_pending(x, y) && block_.has_significant_neighbor(x, y)) decode_significance(x, y);
    });
  }

  // D.3.3.
  void refine() {
    block_.scan([&](int x, int y) {
      PlainBlock::Sample& sample = block_.at(x, y);
      if (!sample.significant() || sample.plane == plane_) return;
      const int context = sample.refined ? 2 : block_.has_significant_neighbor(x, y) ? 1 : 0;
      sample.magnitude |= PlainBlock::Magnitude(symbols_.decode(kRefinementContexts + context))
                          << plane_;
      sample.plane = plane_;
      sample.refined = true;
    });
  }

  int uniform_bits(int count) {
    int value = 0;
    while (count-- > 0) value = 2 * value + symbols_.decode(kUniformContext);
    return value;
  }

  // D.3.4. Returns the first row of the column that is left to decode one by one.
  int decode_run(int x, int top) {
    for (int y = top; y < top + 4; ++y) {
      if (y >= code_.height || !is_pending(x, y) || block_.has_significant_neighbor(x, y))
        return top;
    }
    if (symbols_.decode(kRunContext) == 0) return top + 4;
    const int y = top + uniform_bits(2);
    make_significant(x, y);
    return y + 1;
  }

  void clean_up() {
    int first_row = 0;
    block_.scan([&](int x, int y) {
      if (y % 4 == 0) first_row = decode_run(x, y);
      if (y >= first_row && is_pending(x, y)) decode_significance(x, y);
    });
    if ((code_.style & kSegmentation) != 0 && uniform_bits(4) != kSegmentationSymbol) {
      job_.out->damaged = true;
    }
  }

  const BlockJob& job_;
  const BlockCode& code_;
  PlainBlock block_;
  SymbolDecoder symbols_;
  int plane_ = 0;
};

}  // namespace

void decode_classic_plain(const BlockJob& job) { ClassicDecoder(job).run(); }

}  // namespace wavelane
