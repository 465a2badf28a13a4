// The three coding passes of T.800 annex D, one sample at a time.
#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "writer/blocks.hpp"
#include "writer/mq_encoder.hpp"
#include "writer/stripes.hpp"

namespace wavelane::writer {
namespace {

// Context labels: 0 to 8 are for significance.
constexpr int kFirstSignContext = 9;
constexpr int kFirstRefinementContext = 14;
constexpr int kRunContext = 17;
constexpr int kUniformContext = 18;

class ClassicEncoder {
 public:
  ClassicEncoder(const Block& block, uint8_t style)
      : block_(block), style_(style), stripes_(block, (style & kStyleCausal) != 0) {}

  CodedBlock encode(int planes, int passes) {
    for (int pass = 0; pass < passes; ++pass) {
      if (pass == 0 || (style_ & kStyleReset)) reset_contexts();
      plane_ = planes - 1 - (pass + 2) / 3;
      raw_ = is_raw(pass);
      switch (pass % 3) {
        case 0: cleanup(); break;
        case 1: propagate(); break;
        default: refine(); break;
      }
      coded_.pass_ends.push_back(raw_ ? packer_.bytes.size() + 1 : mq_.safe_length());
      ++open_passes_;
      if (pass + 1 == passes || (style_ & kStyleTerminate) || is_raw(pass + 1) != raw_) terminate();
    }
    return coded_;
  }

 private:
  // Table D.9.
  bool is_raw(int pass) const { return (style_ & kStyleBypass) && pass >= 10 && pass % 3 != 0; }

  // Table D.7.
  void reset_contexts() {
    contexts_ = {};
    contexts_[0].state = 4;
    contexts_[kRunContext].state = 3;
    contexts_[kUniformContext].state = 46;
  }

  void terminate() {
    const Bytes bytes = raw_ ? std::exchange(packer_, {}).finish(true)
                             : std::exchange(mq_, {}).finish((style_ & kStylePredictable) != 0);
    for (size_t& end : std::span(coded_.pass_ends).last(open_passes_)) {
      end = std::min(end, bytes.size());
      if (end > 0 && bytes[end - 1] == 0xFF) ++end;  // No packet may end with 0xFF.
    }
    coded_.pass_ends.back() = bytes.size();
    coded_.segments.push_back(bytes);
    coded_.segment_passes.push_back(std::exchange(open_passes_, 0));
  }

  void put(int context, bool symbol) {
    if (raw_) return packer_.put(symbol);
    mq_.encode(contexts_[context], symbol);
  }

  // Table D.1.
  int significance_context(const Cell& cell) const {
    int across = stripes_.pair(cell, 1, 0);
    int down = stripes_.pair(cell, 0, 1);
    const int diagonal = stripes_.pair(cell, 1, 1) + stripes_.pair(cell, 1, -1);
    if (block_.orientation == 3) {
      if (diagonal >= 3) return 8;
      return 3 * diagonal + std::min(across + down, diagonal == 2 ? 1 : 2);
    }
    if (block_.orientation == 1) std::swap(across, down);
    if (across == 2) return 8;
    if (across == 1) return down > 0 ? 7 : 5 + std::min(diagonal, 1);
    return down > 0 ? 2 + down : std::min(diagonal, 2);
  }

  // Tables D.2 and D.3, which are symmetric about the case of no signed neighbours.
  void code_sign(Cell& cell) {
    const auto leaning = [&](int dx, int dy) {
      return std::clamp(stripes_.sign(cell, dx, dy) + stripes_.sign(cell, -dx, -dy), -1, 1);
    };
    const int row = 3 * leaning(1, 0) + leaning(0, 1);
    put(kFirstSignContext + std::abs(row), cell.negative != (row < 0 && !raw_));
    stripes_.make_significant(cell);
  }

  void code_significance(Cell& cell) {
    put(significance_context(cell), cell.bit(plane_));
    if (cell.bit(plane_)) code_sign(cell);
  }

  // D.3.1.
  void propagate() {
    for (Cell& cell : stripes_.cells) {
      if (cell.significant || !stripes_.has_neighbour(cell)) continue;
      code_significance(cell);
      cell.propagated_plane = plane_;
    }
  }

  // D.3.3.
  void refine() {
    for (Cell& cell : stripes_.cells) {
      if (!cell.significant || cell.propagated_plane == plane_) continue;
      const int context = cell.refined ? 2 : stripes_.has_neighbour(cell);
      put(kFirstRefinementContext + context, cell.bit(plane_));
      cell.refined = true;
    }
  }

  // D.3.4 and D.5.
  void cleanup() {
    for (std::span<Cell> rest = stripes_.cells; !rest.empty();) {
      const std::span<Cell> column = rest.first(std::min(4, block_.height - rest[0].y));
      rest = rest.subspan(column.size());
      for (Cell& cell : column.subspan(code_run(column))) {
        if (awaits_cleanup(cell)) code_significance(cell);
      }
    }
    if (!(style_ & kStyleSegmentation)) return;
    for (const bool symbol : {true, false, true, false}) put(kUniformContext, symbol);
  }

  bool awaits_cleanup(const Cell& cell) const {
    return !cell.significant && cell.propagated_plane != plane_;
  }

  // Codes the head of a column in run-length mode if that applies, and gives the samples covered.
  size_t code_run(std::span<Cell> column) {
    const auto is_quiet = [&](const Cell& cell) {
      return awaits_cleanup(cell) && !stripes_.has_neighbour(cell);
    };
    if (std::count_if(column.begin(), column.end(), is_quiet) < 4) return 0;
    size_t run = 0;
    while (run < 4 && !column[run].bit(plane_)) ++run;
    put(kRunContext, run < 4);
    if (run == 4) return 4;
    put(kUniformContext, run >= 2);
    put(kUniformContext, run % 2 == 1);
    code_sign(column[run]);
    return run + 1;
  }

  const Block& block_;
  uint8_t style_;
  Stripes stripes_;
  std::array<MqContext, 19> contexts_;
  MqEncoder mq_;
  HighFirstPacker packer_;
  int plane_ = 0;
  bool raw_ = false;
  int open_passes_ = 0;
  CodedBlock coded_;
};

}  // namespace

CodedBlock encode_classic(const Block& block, int planes, int passes, uint8_t style) {
  return ClassicEncoder(block, style).encode(planes, passes);
}

}  // namespace wavelane::writer
