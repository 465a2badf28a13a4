// Adds up the time that each stage of a call takes.
#pragma once

#include <algorithm>
#include <chrono>
#include <mutex>
#include <string_view>
#include <vector>

#include "wavelane/options.hpp"

namespace wavelane {

class Stopwatch {
 public:
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Thread-safe. Stages are listed in the order in which they first end.
class Profile {
 public:
  explicit Profile(bool enabled) : enabled_(enabled) {}

  bool enabled() const { return enabled_; }
  const std::vector<Stage>& stages() const { return stages_; }

  void add(std::string_view name, std::string_view where, double seconds, bool inclusive = false) {
    if (!enabled_) return;
    const std::lock_guard lock(mutex_);
    auto stage = std::find_if(stages_.begin(), stages_.end(),
                              [&](const Stage& s) { return s.name == name && s.where == where; });
    if (stage == stages_.end()) {
      stage = stages_.insert(stage, {std::string(name), std::string(where), 0, inclusive});
    }
    stage->seconds += seconds;
  }

  /// Runs `work` on this thread as part of the stage `name`.
  template <class Work>
  void time(std::string_view name, Work&& work) {
    if (!enabled_) return work();
    const Stopwatch watch;
    work();
    add(name, "cpu", watch.seconds());
  }

 private:
  bool enabled_;
  std::mutex mutex_;
  std::vector<Stage> stages_;
};

}  // namespace wavelane
