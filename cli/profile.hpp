// Collects the time of each stage of a command, for --profile.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "wavelane/encode_options.hpp"

namespace wavelane::cli {

/// A stage that runs more than once, as in a batch, adds up.
class Profile {
 public:
  /// Times the stage that lasts as long as it does.
  class Timer {
   public:
    Timer(Profile& profile, const char* name, bool inclusive = false)
        : profile_(profile), name_(name), inclusive_(inclusive) {}
    Timer(const Timer&) = delete;
    Timer& operator=(const Timer&) = delete;
    ~Timer();

   private:
    Profile& profile_;
    const char* name_;
    bool inclusive_;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  };

  /// Runs `work` as the stage `name`, and returns its result.
  template <class Work>
  auto time(const char* name, Work&& work) {
    const Timer timer(*this, name);
    return work();
  }

  void add(const Stage& stage);
  void add(const Report& report);
  void add(const EncodeReport& report);

  const std::vector<Stage>& stages() const { return stages_; }
  /// What ran the jobs, and why. Unlike notes of a batch are joined.
  std::string device_note() const;
  /// The most that any one decode took; 0 if there was none.
  uint64_t peak_memory() const { return peak_memory_; }
  /// Of the classic encodes on a GPU; all zero if there was none.
  const SymbolCounts& symbols() const { return symbols_; }
  std::string as_table() const;

 private:
  void add(const std::vector<Stage>& stages, const std::string& device_note);

  std::vector<Stage> stages_;
  std::vector<std::string> device_notes_;
  uint64_t peak_memory_ = 0;
  SymbolCounts symbols_;
};

}  // namespace wavelane::cli
