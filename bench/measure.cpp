// Races decoders.
#include "measure.hpp"

#include <algorithm>
#include <future>

#include "race.hpp"
#include "samples.hpp"

namespace wavelane::bench {
namespace {

/// The decoders of one configuration: one for each caller.
class Team : public Runner {
 public:
  Team(const CodecMaker& make, const Job& job, int callers, Reference& reference)
      : reference_(reference) {
    for (int i = 0; i < std::max(callers, 1); ++i) codecs_.push_back(make(job));
    // Enough frames that starting the threads and draining the pipeline count for little.
    if (callers > 0) frames_ = std::clamp<int>((1 << 27) / sample_count(job.shape), 6, 48);
  }

  int frames() const override { return frames_ * static_cast<int>(codecs_.size()); }

  double run() override {
    const auto work = [this](Codec* codec) {
      for (int i = 0; i < frames_; ++i) codec->decode();
      codec->finish();
    };
    return seconds_for([&] {
      std::vector<std::future<void>> others;
      for (const auto& codec : std::span(codecs_).subspan(1)) {
        others.push_back(std::async(std::launch::async, work, codec.get()));
      }
      work(codecs_.front().get());
      for (std::future<void>& other : others) other.get();
    });
  }

  Score judge() override {
    const bool same = std::ranges::all_of(
        codecs_, [&](const auto& codec) { return reference_.matches(codec->pixels()); });
    return {same ? Verdict::agrees : Verdict::differs};
  }

 private:
  Reference& reference_;
  std::vector<std::unique_ptr<Codec>> codecs_;
  int frames_ = 1;
};

}  // namespace

void Score::keep_better(const Score& other) {
  if (other.verdict != verdict ? other.verdict > verdict : other.seconds < seconds) *this = other;
}

Row measure(const Workload& workload, const std::vector<Contender>& contenders, const Load& load,
            const Method& method) {
  Reference reference(workload.bytes);
  const Job job{workload.bytes, reference.shape(), load.threads};
  std::vector<Entry> entries;
  for (const Contender& contender : contenders) {
    for (const CodecMaker& make : contender.configurations) {
      entries.push_back(
          {&contender, [&] { return std::make_unique<Team>(make, job, load.callers, reference); }});
    }
  }
  return {workload.name, sample_count(job.shape), race(entries, contenders, method)};
}

}  // namespace wavelane::bench
