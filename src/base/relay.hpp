// Runs a job that calls back as one that is called: on a thread that takes turns with the caller's.
#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

namespace wavelane {

/// Only one of the two threads runs at a time, so they may share anything.
class Relay {
 public:
  /// The job does not start yet.
  explicit Relay(std::function<void()> job) : job_(std::move(job)) {}
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  /// Unwinds a job that has paused.
  ~Relay();

  /// For the caller: runs the job until it pauses or ends. Throws what it has ever thrown.
  void resume();
  void rethrow() const;
  bool ended() const { return ended_; }

  /// For the job. It throws if the job is abandoned.
  void pause();
  /// For the job: has the caller's thread run `errand`, and throws what that throws.
  void on_caller(const std::function<void()>& errand);

 private:
  enum class Turn { caller, job };

  void give_turn(Turn turn);
  void wait_for(Turn turn);
  void run();

  std::function<void()> job_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Turn turn_ = Turn::caller;
  const std::function<void()>* errand_ = nullptr;
  std::exception_ptr errand_error_;
  std::exception_ptr error_;
  bool ended_ = false;
  bool abandoned_ = false;
  std::thread thread_;
};

}  // namespace wavelane
