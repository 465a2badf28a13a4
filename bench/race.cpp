// The timing loop: check each configuration, then run them in turns and keep each one's best time.
#include "race.hpp"

#include <algorithm>
#include <chrono>
#include <iostream>
#include <tuple>

#include "isolate.hpp"

namespace wavelane::bench {
namespace {

// Configurations take turns, so that a slow spell of the machine falls on all of them.
constexpr int kRounds = 4;
constexpr unsigned kPatienceSeconds = 300;

/// How one entry fares. It lives in memory that is shared with the child.
struct Trial {
  const Entry* entry = nullptr;
  Score score;
  bool running = false;  ///< Still set after the child has died, it names the culprit.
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
      std::cerr << trial.entry->contender->name << " refuses: " << error.what() << '\n';
      trial.score = {};
    }
    trial.running = false;
  }
}

void take_turns(std::span<Trial> trials, double seconds) {
  std::vector<std::unique_ptr<Runner>> runners(trials.size());
  for_each_live(trials, [&](Trial& trial, size_t i) {
    runners[i] = trial.entry->make();
    runners[i]->run();
    trial.score = runners[i]->judge();
  });
  for (int round = 0; round < kRounds; ++round) {
    for_each_live(trials, [&](Trial& trial, size_t i) {
      if (!trial.entry->contender->timed) return;
      double& best = trial.score.seconds;
      double spent = 0;
      do {
        const double run = runners[i]->run();
        best = best > 0 ? std::min(best, run) : run;
        spent += run;
      } while (spent < seconds / kRounds);
    });
  }
  // A codec that reuses its state may go wrong only from the second frame on.
  for_each_live(trials, [&](Trial& trial, size_t i) {
    if (runners[i]->judge().verdict != Verdict::agrees) trial.score = {Verdict::differs};
  });
  // The process is about to end, and a peer that has failed may crash in its destructor.
  for (std::unique_ptr<Runner>& runner : runners) std::ignore = runner.release();
}

}  // namespace

std::vector<Score> race(const std::vector<Entry>& entries, const std::vector<Contender>& contenders,
                        const Method& method) {
  const auto memory = shared_memory(entries.size() * sizeof(Trial));
  const std::span trials(static_cast<Trial*>(memory.get()), entries.size());
  for (size_t i = 0; i < trials.size(); ++i) new (&trials[i]) Trial{&entries[i], {Verdict::agrees}};

  std::vector<Score> scores(contenders.size());
  const auto work = [&] { take_turns(trials, method.seconds); };
  const auto limit = kPatienceSeconds + static_cast<unsigned>(method.seconds * trials.size());
  while (!run_isolated(work, limit, method.verbose)) {
    const auto culprit = std::ranges::find(trials, true, &Trial::running);
    if (culprit == trials.end()) return scores;
    *culprit = {culprit->entry};
  }
  for (const Trial& trial : trials) {
    scores[trial.entry->contender - contenders.data()].keep_better(trial.score);
  }
  return scores;
}

double seconds_for(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace wavelane::bench
