// Tells a caller how far its call has got, and ends the call if the caller asks.
#pragma once

#include <atomic>
#include <chrono>
#include <thread>

#include "wavelane/options.hpp"

namespace wavelane {

/// Any thread may use it, but only the one that made it calls back, or throws.
class ProgressMeter {
 public:
  explicit ProgressMeter(ProgressCallback callback) : callback_(std::move(callback)) {}

  /// Starts a step of `total` units of work. No other thread may be at work.
  void begin(std::string_view step, uint64_t total);
  void advance(uint64_t units) {
    if (callback_) done_.fetch_add(units, std::memory_order_relaxed);
  }
  /// Calls back, if there is news or some time has passed.
  void poll() {
    if (callback_ && std::this_thread::get_id() == caller_) report_if_due();
  }
  void end();

  /// For a call within this one: it reports as `step`, which then stays this one's step.
  ProgressCallback nested(std::string_view step);

 private:
  using Clock = std::chrono::steady_clock;

  void report_if_due();
  void report(double fraction);

  ProgressCallback callback_;
  std::thread::id caller_ = std::this_thread::get_id();
  std::string_view step_;
  uint64_t total_ = 0;
  std::atomic<uint64_t> done_ = 0;
  double reported_ = 0;
  Clock::time_point reported_at_;
};

}  // namespace wavelane
