// Passes the turn between two threads.
#include "base/relay.hpp"

#include <system_error>
#include <utility>

#include "base/fail.hpp"

namespace wavelane {

Relay::~Relay() {
  if (!thread_.joinable()) return;
  abandoned_ = true;
  give_turn(Turn::job);
  thread_.join();
}

void Relay::resume() {
  if (!thread_.joinable()) {
    try {
      thread_ = std::thread([this] { run(); });
    } catch (const std::system_error& error) {
      fail(ErrorKind::memory, "cannot start a thread: ", error.what());
    }
  }
  while (!ended_) {
    give_turn(Turn::job);
    wait_for(Turn::caller);
    if (errand_ == nullptr) break;
    try {
      (*std::exchange(errand_, nullptr))();
    } catch (...) {
      errand_error_ = std::current_exception();
    }
  }
  rethrow();
}

void Relay::rethrow() const {
  if (error_) std::rethrow_exception(error_);
}

void Relay::pause() {
  if (!abandoned_) {
    give_turn(Turn::caller);
    wait_for(Turn::job);
  }
  if (abandoned_) fail(ErrorKind::cancelled, "the job was abandoned");
}

void Relay::on_caller(const std::function<void()>& errand) {
  errand_ = &errand;
  pause();
  if (errand_error_) std::rethrow_exception(std::exchange(errand_error_, nullptr));
}

void Relay::give_turn(Turn turn) {
  const std::lock_guard lock(mutex_);
  turn_ = turn;
  changed_.notify_one();
}

void Relay::wait_for(Turn turn) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return turn_ == turn; });
}

void Relay::run() {
  wait_for(Turn::job);
  try {
    job_();
  } catch (...) {
    error_ = std::current_exception();
  }
  ended_ = true;
  give_turn(Turn::caller);
}

}  // namespace wavelane
