// Races encoders.
#include "measure_writing.hpp"

#include <algorithm>

#include "orders.hpp"
#include "outputs.hpp"
#include "race.hpp"
#include "samples.hpp"

namespace wavelane::bench {
namespace {

// A lossy file that misses its size by more than this share, or is worse than this many decibels,
// has not done the work that the others have.
constexpr double kSizeTolerance = 0.1;
constexpr double kLeastPsnr = 20;

/// A runner whose output is a codestream.
class Scribe : public Runner {
 public:
  /// With `ours`, a peer has to decode the output too.
  explicit Scribe(bool ours) : ours_(ours) {}

  Score judge() final {
    if (!judged_.empty() && std::ranges::equal(output_, judged_)) return score_;
    judged_.assign(output_.begin(), output_.end());
    Reference decoded(judged_);
    score_ = assess(decoded);
    score_.bytes = judged_.size();
    if (ours_ && !peer_agrees(judged_, decoded)) score_.verdict = Verdict::differs;
    return score_;
  }

 protected:
  virtual Score assess(Reference& decoded) = 0;

  bool ours_;
  std::span<const uint8_t> output_;  ///< Of the last run.

 private:
  std::vector<uint8_t> judged_;
  Score score_;
};

class EncodeRunner : public Scribe {
 public:
  EncodeRunner(const Picture& picture, const Recipe& recipe, const WriterMaker& maker,
               Control control, int threads, bool ours)
      : Scribe(ours),
        ratio_(recipe.ratio),
        input_(prepare(picture, maker.diet)),
        order_(order_for(input_, recipe.style, ratio_, maker, control, threads)),
        writer_(maker.make(order_)) {}

  double run() override {
    writer_->load(input_.view());
    return seconds_for([&] { output_ = writer_->write(); });
  }

 private:
  Score assess(Reference& decoded) override {
    const double quality = psnr(decoded.picture(), input_);
    const bool faithful = ratio_ ? quality >= kLeastPsnr && fits(*ratio_) : std::isinf(quality);
    const bool good = faithful && follows(decoded.info(), order_);
    return {.verdict = good ? Verdict::agrees : Verdict::differs, .psnr = quality};
  }

  bool fits(double ratio) const {
    if (ours_ && order_.bytes && output_.size() > *order_.bytes) return false;
    const double share = static_cast<double>(output_.size()) * ratio / raw_bytes(order_.shape);
    return std::abs(share - 1) <= kSizeTolerance;
  }

  std::optional<double> ratio_;
  Picture input_;
  Order order_;
  std::unique_ptr<Writer> writer_;
};

}  // namespace

Row measure_encode(const Recipe& recipe, const std::vector<Contender>& contenders, const Load& load,
                   const Method& method) {
  const Picture picture = load_picture(recipe.subject);
  std::vector<Entry> entries;
  for (const Contender& contender : contenders) {
    const bool ours = &contender == &contenders.front();
    const Control control = std::min(recipe.control, contender.encoding.control(recipe.style));
    for (const WriterMaker& maker : contender.encoding.configurations) {
      entries.push_back({&contender, [&, control, ours] {
                           return std::make_unique<EncodeRunner>(picture, recipe, maker, control,
                                                                 load.threads, ours);
                         }});
    }
  }
  return {recipe.name(), sample_count(picture.shape()), race(entries, contenders, method)};
}

}  // namespace wavelane::bench
