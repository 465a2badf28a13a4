// The timing loop: check each configuration, then run them in turns and keep each one's best time.
#include "measure.hpp"

#include <algorithm>
#include <chrono>
#include <future>
#include <iostream>
#include <tuple>

#include "isolate.hpp"
#include "samples.hpp"

namespace wavelane::bench {
namespace {

// Configurations take turns, so that a slow spell of the machine falls on all of them.
constexpr int kRounds = 4;
constexpr unsigned kPatienceSeconds = 300;

/// One configuration of one contender. It lives in memory that is shared with the child.
struct Trial {
  const Contender* contender = nullptr;
  const CodecMaker* make = nullptr;
  Score score;
  bool running = false;  ///< Still set after the child has died, it names the culprit.
};

/// The decoders of one configuration: one for each caller.
class Team {
 public:
  Team(const CodecMaker& make, const Job& job, int callers) {
    for (int i = 0; i < std::max(callers, 1); ++i) codecs_.push_back(make(job));
    // Enough frames that starting the threads and draining the pipeline count for little.
    if (callers > 0) frames_ = std::clamp<int>((1 << 27) / sample_count(job.shape), 6, 48);
  }

  int frames() const { return frames_ * static_cast<int>(codecs_.size()); }

  /// Decodes `frames()` frames, and gives the seconds that this took.
  double run() {
    const auto work = [this](Codec* codec) {
      for (int i = 0; i < frames_; ++i) codec->decode();
      codec->finish();
    };
    const auto start = std::chrono::steady_clock::now();
    std::vector<std::future<void>> others;
    for (const auto& codec : std::span(codecs_).subspan(1)) {
      others.push_back(std::async(std::launch::async, work, codec.get()));
    }
    work(codecs_.front().get());
    for (std::future<void>& other : others) other.get();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  Verdict judge(const Picture& expected, bool exact) const {
    const bool same = std::ranges::all_of(
        codecs_, [&](const auto& codec) { return same_pixels(codec->pixels(), expected, exact); });
    return same ? Verdict::agrees : Verdict::differs;
  }

 private:
  std::vector<std::unique_ptr<Codec>> codecs_;
  int frames_ = 1;
};

/// Runs `step` on each trial that is still in the race. An exception is a refusal.
template <class Step>
void for_each_live(std::span<Trial> trials, const Step& step) {
  for (size_t i = 0; i < trials.size(); ++i) {
    Trial& trial = trials[i];
    if (trial.score.verdict != Verdict::agrees) continue;
    trial.running = true;
    try {
      step(trial, i);
    } catch (const std::exception& error) {
      std::cerr << trial.contender->name << " refuses: " << error.what() << '\n';
      trial.score = {};
    }
    trial.running = false;
  }
}

void race(std::span<Trial> trials, const Job& job, int callers, double seconds) {
  const Image image = Image::open(job.bytes);
  const Picture expected =
      decode(image, {.color = Color::raw, .threads = 1, .device = Device::cpu});
  const bool exact = image.info().coding.reversible;

  std::vector<std::unique_ptr<Team>> teams(trials.size());
  for_each_live(trials, [&](Trial& trial, size_t i) {
    teams[i] = std::make_unique<Team>(*trial.make, job, callers);
    teams[i]->run();
    trial.score.verdict = teams[i]->judge(expected, exact);
  });
  for (int round = 0; round < kRounds; ++round) {
    for_each_live(trials, [&](Trial& trial, size_t i) {
      if (!trial.contender->timed) return;
      double& best = trial.score.seconds;
      double spent = 0;
      do {
        const double run = teams[i]->run();
        const double frame = run / teams[i]->frames();
        best = best > 0 ? std::min(best, frame) : frame;
        spent += run;
      } while (spent < seconds / kRounds);
    });
  }
  // A decoder that reuses its state may go wrong only from the second frame on.
  for_each_live(trials, [&](Trial& trial, size_t i) {
    if (teams[i]->judge(expected, exact) != Verdict::agrees) trial.score = {Verdict::differs};
  });
  // The process is about to end, and a peer that has failed may crash in its destructor.
  for (std::unique_ptr<Team>& team : teams) std::ignore = team.release();
}

}  // namespace

void Score::keep_better(const Score& other) {
  if (other.verdict != verdict ? other.verdict > verdict : other.seconds < seconds) *this = other;
}

Row measure(const Workload& workload, const std::vector<Contender>& contenders, const Load& load,
            const Method& method) {
  const std::span<const uint8_t> bytes = workload.bytes;
  const Job job{bytes, Image::open(bytes).shape({.color = Color::raw}), load.threads};
  Row row{workload.name, sample_count(job.shape), std::vector<Score>(contenders.size())};

  std::vector<Trial> entries;
  for (const Contender& contender : contenders) {
    for (const CodecMaker& make : contender.configurations) {
      entries.push_back({&contender, &make, {Verdict::agrees}});
    }
  }
  const auto memory = shared_memory(entries.size() * sizeof(Trial));
  const std::span trials(static_cast<Trial*>(memory.get()), entries.size());
  std::ranges::uninitialized_copy(entries, trials);

  const auto work = [&] { race(trials, job, load.callers, method.seconds); };
  const auto limit = kPatienceSeconds + static_cast<unsigned>(method.seconds * trials.size());
  while (!run_isolated(work, limit, method.verbose)) {
    const auto culprit = std::ranges::find(trials, true, &Trial::running);
    if (culprit == trials.end()) return row;  // The reference decode failed.
    *culprit = {culprit->contender};
  }
  for (const Trial& trial : trials) {
    row.scores[trial.contender - contenders.data()].keep_better(trial.score);
  }
  return row;
}

}  // namespace wavelane::bench
