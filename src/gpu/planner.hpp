// Turns the jobs of a batch into windows, on many threads.
#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <optional>

#include "gpu/window.hpp"

namespace wavelane::gpu {

/// In bytes of memory.
struct Room {
  uint64_t flight;        ///< What one flight should take, at most.
  uint64_t in_flight;     ///< What all take that are under way at once: they share the device.
  uint64_t least_window;  ///< What is worth a thread's while to plan.
};

/// About how much memory a job takes.
uint64_t estimate(const DecodeBatch& batch, size_t index);

/// A window, and the open jobs that it has tiles of.
class Part {
 public:
  explicit Part(DecodeBatch& batch)
      : window(std::make_unique<Window>(batch.budget)), batch_(batch) {}

  /// Null if the job fails at once, and is closed.
  Task* open(size_t index, const Device& device) noexcept;
  /// For a share of the device that is the window's share of `bytes_in_flight`.
  void seal(const Device& device, uint64_t bytes_in_flight) const;
  /// Ends the window and its jobs. `error` is for those that have none of their own.
  void close(const std::exception_ptr& error) noexcept;

  bool empty() const { return tasks_.empty(); }

  std::unique_ptr<Window> window;

 private:
  DecodeBatch& batch_;
  std::list<Task> tasks_;
};

/// Takes the jobs in order. All threads plan at once even where a flight holds only a few jobs, so
/// some windows wait here for a later flight.
class Planner {
 public:
  Planner(DecodeBatch& batch, Device& device, Room room);

  bool done() const { return ready_.empty() && next_ == batch_.size(); }
  /// The next job, if its turn has come and it is the only one, or too large to share a flight.
  std::optional<size_t> take_lone_job();
  /// Plans until a flight can be filled, as far as there are jobs. One that fails is closed.
  void plan_flight();
  std::list<Part> take_flight() noexcept;
  /// Closes the jobs of the windows that are waiting.
  void abandon(const std::exception_ptr& error) noexcept;

 private:
  bool has_small_job() const;
  uint64_t ready_size() const;
  void plan_round();
  void plan(Part& part, uint64_t size);
  std::optional<size_t> deal(uint64_t taken, uint64_t size);

  DecodeBatch& batch_;
  Device& device_;
  Room room_;
  std::list<Part> ready_;

  std::mutex mutex_;  ///< For the threads of a round.
  size_t next_ = 0;
  uint64_t dealt_ = 0;  ///< The estimates of the round's jobs.
};

}  // namespace wavelane::gpu
