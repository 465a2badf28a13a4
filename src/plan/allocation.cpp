// Fills each layer in three stages. Whole grades of slope are taken while they surely fit; then
// single steps, best first, each only if it fits; then the headers are written, because only that
// shows their stuffed bits. In the rare case that those break a cap, the layer is filled again.
#include "plan/allocation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/thread_pool.hpp"
#include "packets/stream_size.hpp"
#include "plan/slopes.hpp"

namespace wavelane {
namespace {

using Slot = PacketCoder::Slot;

constexpr uint64_t kNoCap = UINT64_MAX;

// One stuffed bit in 256 is allowed for, which is more than most long headers have.
uint64_t likely_header(const PacketSize& size) {
  return (size.header_bits + size.header_bits / 256 + 7) / 8;
}

uint64_t less(uint64_t bytes, uint64_t taken) { return bytes - std::min(bytes, taken); }

class Allocator {
 public:
  Allocator(CodedImage& image, std::optional<ComponentCap> cap, int threads, Budget& budget)
      : threads_(threads),
        budget_(budget),
        charge_(budget),
        coder_(image, threads, budget),
        size_(image, coder_, cap ? cap->end_resolution : 0, budget),
        component_cap_(cap ? cap->bytes : kNoCap) {
    charge_.grow(headers_, coder_.precincts().size());
    charge_.grow(sums_, coder_.batches().size());
  }

  std::vector<LayerResult> run(std::span<const LayerGoal> goals) {
    const std::vector<uint64_t> caps = caps_of(goals);
    sum_error();
    std::vector<LayerResult> results;
    for (size_t layer = 0; layer < goals.size(); ++layer) {
      const bool is_last = layer + 1 == goals.size();
      size_.add_layer();
      goal_ = goals[layer].error.value_or(-HUGE_VAL);
      fill_layer(caps[layer], is_last ? component_cap_ : with_slack(component_cap_));
      close_layer(uint16_t(layer), is_last);
      results.push_back({size_.total(), std::max(error_, 0.0), slope_});
    }
    return results;
  }

 private:
  /// The next passes of a block.
  struct Offer {
    float slope;
    uint32_t slot;
    uint32_t precinct;
    uint16_t end;

    bool operator<(const Offer& other) const {
      return slope != other.slope ? slope < other.slope : slot > other.slot;
    }
  };

  uint64_t with_slack(uint64_t cap) const { return cap == kNoCap ? cap : cap - size_.slack(cap); }

  // A layer leaves room under every later cap for the empty packets that come between.
  std::vector<uint64_t> caps_of(std::span<const LayerGoal> goals) const {
    std::vector<uint64_t> caps(goals.size());
    uint64_t room = kNoCap;
    for (auto layer = uint32_t(goals.size()); layer-- > 0;) {
      const uint64_t own = goals[layer].bytes.value_or(kNoCap);
      caps[layer] = std::min(own, saturating_add(room, size_.least(layer)));
      if (own != kNoCap) room = std::min(room, less(with_slack(own), size_.least(layer)));
    }
    return caps;
  }

  /// Returns the sum of what `work` returns, added up in one order on any number of threads.
  template <class Work>
  double for_each_precinct(Work&& work) {
    parallel_for(threads_, sums_.size(), [&](size_t index) {
      const PacketCoder::Batch batch = coder_.batches()[index];
      double sum = 0;
      for (uint32_t p = batch.first; p < batch.end; ++p) sum += work(p, coder_.precincts()[p]);
      sums_[index] = sum;
    });
    return std::accumulate(sums_.begin(), sums_.end(), 0.0);
  }

  void sum_error() {
    error_ = summed_error_ = for_each_precinct([&](uint32_t, const PacketCoder::Precinct& at) {
      double sum = 0;
      for (uint32_t s = at.first_slot; s < at.end_slot; ++s) {
        const Slot& slot = coder_.slots()[s];
        sum += slot.block->error + gain_of(*slot.block, slot.taken, slot.block->pass_count);
      }
      return sum;
    });
  }

  // A difference from a far larger sum has few true digits left, so the sum is then taken afresh.
  void lower_error(double gain) {
    error_ -= gain;
    if (std::abs(error_) < std::abs(summed_error_) / 65536) sum_error();
  }

  bool reached() const { return error_ <= goal_; }

  bool fits_component(uint32_t component) const {
    return component == component_caps_.size() ||
           size_.components()[component] <= component_caps_[component];
  }

  bool fits() const {
    for (uint32_t c = 0; c < component_caps_.size() && component_cap_ != kNoCap; ++c) {
      if (!fits_component(c)) return false;
    }
    return size_.total() <= cap_;
  }

  void fill_layer(uint64_t cap, uint64_t component_cap) {
    cap_ = cap;
    component_caps_.assign(size_.components().size() - 1, component_cap);
    if (cap == kNoCap && component_cap == kNoCap && goal_ == -HUGE_VAL) {
      take_passes([&](uint32_t s) { return coder_.slots()[s].block->pass_count; });
      slope_ = 0;
      return measure_headers();
    }
    if (!slopes_) {
      threshold_ = slopes_.emplace(coder_, threads_, budget_).end_grade();
      slope_ = list_offers();
    }
    const int first_threshold = threshold_;
    while (size_.total() < cap_ && !reached()) {
      take_grades(first_threshold);
      take_steps();
      measure_headers();
      if (!tighten_caps(cap, component_cap)) return;
      give_back();
      threshold_ = first_threshold;
    }
  }

  // Lowers the working caps by more than the true ones are passed by. Returns whether any was.
  bool tighten_caps(uint64_t cap, uint64_t component_cap) {
    bool passed = false;
    const auto tighten = [&](uint64_t& working, uint64_t size, uint64_t limit) {
      if (size <= limit || working == 0) return;
      working = less(working, (size - limit) * 5 / 4 + (limit - working) / 2);
      passed = true;
    };
    tighten(cap_, size_.total(), cap);
    for (size_t c = 0; c < component_caps_.size(); ++c) {
      tighten(component_caps_[c], size_.components()[c], component_cap);
    }
    return passed;
  }

  /// Raises each block to the passes that `passes_of` its slot gives.
  template <class PassesOf>
  void take_passes(PassesOf&& passes_of) {
    const double gain = for_each_precinct([&](uint32_t p, const PacketCoder::Precinct& at) {
      double sum = 0;
      for (uint32_t s = at.first_slot; s < at.end_slot; ++s) {
        const Slot& slot = coder_.slots()[s];
        const int passes = passes_of(s);
        if (passes == slot.taken) continue;
        sum += gain_of(*slot.block, slot.taken, passes);
        coder_.take(p, s, passes);
      }
      return sum;
    });
    lower_error(gain);
    for (uint32_t p = 0; p < headers_.size(); ++p) set_size(p, coder_.precincts()[p].size());
  }

  void take_down_to(int grade) {
    take_passes([&](uint32_t s) {
      const std::span slopes = slopes_->of(s);
      size_t passes = coder_.slots()[s].taken;
      while (passes < slopes.size() && Slopes::grade_of(slopes[passes]) >= grade) ++passes;
      return int(passes);
    });
  }

  void give_back() {
    for (uint32_t p = 0; p < headers_.size(); ++p) {
      coder_.clear(p);
      set_size(p, {});
    }
    sum_error();
  }

  void set_size(uint32_t precinct, const PacketSize& size) {
    size_.set_packet(precinct, likely_header(size), size.body);
  }

  // A sweep over all blocks costs about as much as single steps for a sixteenth of them.
  void take_grades(int first_threshold) {
    constexpr uint64_t kHeaderGuess = 3;  // Bytes, for each block that a packet adds to.
    const uint64_t blocks = coder_.slots().size();
    for (int lowest = 1;;) {
      const uint64_t room = less(cap_, size_.total());
      Slopes::Grade sum;
      int grade = threshold_;
      for (; grade > lowest; --grade) {
        const Slopes::Grade& next = slopes_->grade(grade - 1);
        const Slopes::Grade more{sum.bytes + next.bytes, sum.steps + next.steps,
                                 sum.gain + next.gain};
        if (more.bytes + kHeaderGuess * std::min(more.steps, blocks) > room) break;
        if (error_ - more.gain <= goal_) break;
        sum = more;
      }
      if (sum.steps <= blocks / 16) return;
      take_down_to(grade);
      if (fits() && !reached()) {
        threshold_ = grade;
        continue;
      }
      give_back();
      if (threshold_ != first_threshold) take_down_to(threshold_);
      lowest = (grade + threshold_ + 1) / 2;
    }
  }

  /// The rest of the hull's step that the block is in, if it has passes left.
  std::optional<Offer> next_step(uint32_t precinct, uint32_t s) const {
    const std::span slopes = slopes_->of(s);
    const size_t first = coder_.slots()[s].taken;
    if (first == slopes.size()) return std::nullopt;
    size_t end = first + 1;
    while (end < slopes.size() && slopes[end] == slopes[first]) ++end;
    return Offer{slopes[first], s, precinct, uint16_t(end)};
  }

  /// The best passes short of an offer that did not fit, with no more than `room` bytes.
  std::optional<Offer> shorter(Offer offer, uint64_t room) const {
    const Slot& slot = coder_.slots()[offer.slot];
    const int too_many = offer.end;
    offer.slope = 0;
    for (int end = slot.taken + 1; end < too_many; ++end) {
      if (slot.end_of(end) - slot.end_of(slot.taken) > room) break;
      const float slope = slope_of(slot, slot.taken, end);
      if (slope <= offer.slope) continue;
      offer.slope = slope;
      offer.end = uint16_t(end);
    }
    return offer.slope > 0 ? std::optional(offer) : std::nullopt;
  }

  // Makes a heap of every block's next step, and returns the best slope.
  float list_offers() {
    offers_.clear();
    charge_.reserve_more(offers_, coder_.slots().size());
    for (uint32_t p = 0; p < headers_.size(); ++p) {
      const PacketCoder::Precinct& at = coder_.precincts()[p];
      for (uint32_t s = at.first_slot; s < at.end_slot; ++s) {
        if (const auto offer = next_step(p, s)) offers_.push_back(*offer);
      }
    }
    std::make_heap(offers_.begin(), offers_.end());
    return offers_.empty() ? 0 : offers_.front().slope;
  }

  // Of passes that reach the error goal, only as many as it needs.
  Offer trimmed(Offer offer) const {
    const Slot& slot = coder_.slots()[offer.slot];
    double error = error_;
    for (int pass = slot.taken; pass < offer.end; ++pass) {
      error -= slot.block->passes[pass].gain;
      if (error <= goal_) offer.end = uint16_t(pass + 1);
    }
    return offer;
  }

  bool try_to_take(const Offer& offer) {
    const Slot& slot = coder_.slots()[offer.slot];
    if (slot.end_of(offer.end) - slot.end_of(slot.taken) > less(cap_, size_.total())) return false;
    set_size(offer.precinct, coder_.size_after(offer.precinct, offer.slot, offer.end));
    if (size_.total() > cap_ || !fits_component(size_.component_of(offer.precinct))) {
      set_size(offer.precinct, coder_.precincts()[offer.precinct].size());
      return false;
    }
    const double gain = gain_of(*slot.block, slot.taken, offer.end);
    coder_.take(offer.precinct, offer.slot, offer.end);
    lower_error(gain);
    return true;
  }

  void take_steps() {
    list_offers();
    const uint64_t negligible = cap_ == kNoCap ? 0 : cap_ / 4096;
    std::optional<float> first_miss;
    while (!offers_.empty() && !reached()) {
      const uint64_t room = less(cap_, size_.total());
      // Passes that gain nothing are taken only to complete the image: anything else is padding.
      if (first_miss && (room <= negligible || offers_.front().slope == 0)) break;
      std::pop_heap(offers_.begin(), offers_.end());
      const Offer offer = trimmed(offers_.back());
      offers_.pop_back();
      const bool taken = try_to_take(offer);
      if (!taken && !first_miss) first_miss = offer.slope;
      const auto next = taken ? next_step(offer.precinct, offer.slot) : shorter(offer, room);
      if (!next) continue;
      offers_.push_back(*next);
      std::push_heap(offers_.begin(), offers_.end());
    }
    slope_ = first_miss.value_or(offers_.empty() ? 0 : offers_.front().slope);
    threshold_ = std::min(threshold_, Slopes::grade_of(slope_) + 1);
  }

  void measure_headers() {
    parallel_for(threads_, coder_.batches().size(), [&](size_t batch) {
      Charge charge(budget_);
      std::vector<uint8_t> header;
      for (uint32_t p = coder_.batches()[batch].first; p < coder_.batches()[batch].end; ++p) {
        header.clear();
        coder_.write_header(p, header, charge);
        headers_[p] = header.size();
      }
    });
    for (uint32_t p = 0; p < headers_.size(); ++p) {
      size_.set_packet(p, headers_[p], coder_.precincts()[p].body);
    }
  }

  void close_layer(uint16_t layer, bool is_last) {
    for_each_precinct([&](uint32_t p, const PacketCoder::Precinct& at) {
      for (uint32_t s = at.first_slot; s < at.end_slot && (is_last || !at.is_empty()); ++s) {
        const Slot& slot = coder_.slots()[s];
        for (int pass = slot.sent; pass < (is_last ? slot.block->pass_count : slot.taken); ++pass) {
          slot.block->passes[pass].layer = pass < slot.taken ? layer : kNoLayer;
        }
      }
      coder_.close(p);
      return 0.0;
    });
  }

  const int threads_;
  Budget& budget_;
  Charge charge_;
  PacketCoder coder_;
  StreamSize size_;
  const uint64_t component_cap_;
  std::optional<Slopes> slopes_;

  double error_ = 0;
  double summed_error_ = 0;  ///< What `error_` was when it was last summed.
  int threshold_ = 0;        ///< Every pass of this grade or a better one is taken.
  float slope_ = 0;          ///< Of the best passes that are not.

  // What the open layer works to.
  double goal_ = 0;
  uint64_t cap_ = 0;
  std::vector<uint64_t> component_caps_;

  std::vector<Offer> offers_;
  std::vector<uint64_t> headers_;  ///< For each precinct.
  std::vector<double> sums_;       ///< For each batch.
};

}  // namespace

std::vector<LayerResult> allocate_layers(CodedImage& image, std::span<const LayerGoal> goals,
                                         std::optional<ComponentCap> cap, int threads,
                                         Budget& budget) {
  const bool has_own_layers = std::ranges::any_of(
      image.tiles, [](const CodedTile& tile) { return bool(tile.settings.tile); });
  if (has_own_layers || goals.size() != image.spec.settings.tile.value().layers) {
    fail(ErrorKind::invalid, "rate allocation needs one goal for each layer of every tile");
  }
  return Allocator(image, cap, threads, budget).run(goals);
}

}  // namespace wavelane
