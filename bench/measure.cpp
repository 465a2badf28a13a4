// Races decoders.
#include "measure.hpp"

#include "race.hpp"
#include "samples.hpp"

namespace wavelane::bench {
namespace {

class DecodeRunner : public Runner {
 public:
  DecodeRunner(const CodecMaker& make, const Job& job, Reference& reference)
      : reference_(reference), codec_(make(job)) {}

  double run() override {
    return seconds_for([&] { codec_->decode(); });
  }

  Score judge() override {
    return {reference_.matches(codec_->pixels()) ? Verdict::agrees : Verdict::differs};
  }

 private:
  Reference& reference_;
  std::unique_ptr<Codec> codec_;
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
          {&contender, [&] { return std::make_unique<DecodeRunner>(make, job, reference); }});
    }
  }
  return {workload.name, sample_count(job.shape), race(entries, contenders, method)};
}

}  // namespace wavelane::bench
