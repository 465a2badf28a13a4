// Finds the convex hulls, and counts their steps by slope.
#include "plan/slopes.hpp"

#include <array>
#include <limits>

#include "base/thread_pool.hpp"

namespace wavelane {
namespace {

// About what headers spend, in bytes: on a block's first pass, and on every pass.
constexpr double kInclusionCost = 2;
constexpr double kPassCost = 0.125;

struct PassRun {
  double gain;
  double cost;
  int end;

  float slope() const {
    using Limits = std::numeric_limits<float>;
    return gain > 0 ? float(std::clamp<double>(gain / cost, Limits::min(), Limits::max())) : 0;
  }
};

double cost_of(const PacketCoder::Slot& slot, int first, int end) {
  return slot.end_of(end) - slot.end_of(first) + kPassCost * (end - first) +
         (first == 0 ? kInclusionCost : 0);
}

// Joins runs until their slopes fall. No sum runs from the first pass, where it would lose the
// small gains that follow a region of interest.
void find_hull(const PacketCoder::Slot& slot, float* slopes) {
  std::array<PassRun, PacketCoder::kMostPasses> hull;
  size_t count = 0;
  for (int pass = 0; pass < slot.block->pass_count; ++pass) {
    PassRun run{slot.block->pass(pass).gain, cost_of(slot, pass, pass + 1), pass + 1};
    for (; count > 0 && run.gain * hull[count - 1].cost >= hull[count - 1].gain * run.cost;
         --count) {
      run.gain += hull[count - 1].gain;
      run.cost += hull[count - 1].cost;
    }
    hull[count++] = run;
  }
  int pass = 0;
  for (const PassRun& run : std::span(hull).first(count)) {
    for (const float slope = run.slope(); pass < run.end; ++pass) slopes[pass] = slope;
  }
}

}  // namespace

double gain_of(const CodedBlock& block, int first_pass, int end_pass) {
  double gain = 0;
  for (int pass = end_pass; pass-- > first_pass;) gain += block.pass(pass).gain;
  return gain;
}

float slope_of(const PacketCoder::Slot& slot, int first_pass, int end_pass) {
  return PassRun{gain_of(*slot.block, first_pass, end_pass), cost_of(slot, first_pass, end_pass), 0}
      .slope();
}

Slopes::Slopes(const PacketCoder& coder, int threads, Budget& budget) : charge_(budget) {
  const std::span slots = coder.slots();
  charge_.grow(firsts_, slots.size() + 1);
  for (size_t s = 0; s < slots.size(); ++s)
    firsts_[s + 1] = firsts_[s] + slots[s].block->pass_count;
  charge_.grow(slopes_, firsts_.back());
  charge_.grow(grades_, kGrades);

  constexpr size_t kTaskSize = 512;
  parallel_for(threads, (slots.size() + kTaskSize - 1) / kTaskSize, [&](size_t task) {
    for (size_t s = task * kTaskSize; s < std::min((task + 1) * kTaskSize, slots.size()); ++s) {
      find_hull(slots[s], slopes_.data() + firsts_[s]);
    }
  });

  for (uint32_t s = 0; s < slots.size(); ++s) {
    const CodedPass* pass = slots[s].block->passes;
    uint32_t end = 0;
    float last = -1;
    for (const float slope : of(s)) {
      Grade& grade = grades_[grade_of(slope)];
      grade.bytes += pass->end - std::exchange(end, pass->end);
      grade.steps += std::exchange(last, slope) != slope ? 1 : 0;
      grade.gain += pass++->gain;
    }
    if (!of(s).empty()) best_ = std::max(best_, of(s).front());
  }
}

}  // namespace wavelane
