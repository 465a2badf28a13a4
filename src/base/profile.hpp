// Follows a call's work: the time that each stage takes, and how far it has got.
#pragma once

#include <algorithm>
#include <chrono>
#include <map>
#include <mutex>
#include <string_view>
#include <vector>

#include "base/progress.hpp"

namespace wavelane {

class Stopwatch {
 public:
  /// In seconds on the steady clock.
  static double now() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch())
        .count();
  }

  double seconds() const { return now() - start_; }

 private:
  double start_ = now();
};

/// Thread-safe. Stages are listed in the order in which they first end.
class Profile {
 public:
  explicit Profile(bool enabled, ProgressCallback callback = {})
      : progress(std::move(callback)), enabled_(enabled) {}

  bool enabled() const { return enabled_; }
  const std::vector<Stage>& stages() const { return stages_; }

  /// Adds time that this thread has just spent: unless `inclusive`, less what it added meanwhile.
  void add(std::string_view name, std::string_view where, double seconds, bool inclusive = false);
  /// Adds time that a queue of a GPU spent.
  void add(std::string_view name, std::string_view where, const Span& span, const DeviceWork& work);

  /// Runs `work` on this thread as part of the stage `name`, unless the call is cancelled.
  template <class Work>
  void time(std::string_view name, Work&& work) {
    progress.poll();
    if (!enabled_) return work();
    const Stopwatch watch;
    work();
    add(name, "cpu", watch.seconds());
  }

  ProgressMeter progress;

 private:
  void add(const Stage& part, const Span& span);
  double nested_seconds(const Span& span);

  bool enabled_;
  std::mutex mutex_;
  std::vector<Stage> stages_;
  std::map<uint64_t, std::vector<Span>> outermost_;  ///< For each thread, its spans so far.
};

}  // namespace wavelane
