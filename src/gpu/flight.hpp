// Windows that go to a device together, and the jobs that end with them.
#pragma once

#include <list>
#include <memory>
#include <vector>

#include "gpu/runner.hpp"
#include "gpu/window.hpp"

namespace wavelane::gpu {

/// Plans and starts jobs with one of the two `start` calls, which never wait for the last of their
/// work. Whatever goes wrong is the error of the jobs concerned, and is not thrown.
class Flight {
 public:
  explicit Flight(std::shared_ptr<Device> device) : runner_(std::move(device)) {}

  /// In bytes of memory.
  struct Room {
    uint64_t bytes;            ///< What a flight should take, at most.
    uint64_t bytes_in_flight;  ///< What it and those beside it take: they share the device.
    uint64_t least_window;     ///< What is worth a thread's while to plan.
  };

  /// About how much memory a job takes.
  static uint64_t estimate(const DecodeBatch& batch, size_t index);

  /// Takes as many jobs from `first` on as there is room for, and at least one. Threads plan a
  /// window each. Returns the first job that is left.
  size_t start_many(DecodeBatch& batch, size_t first, Room room);
  /// Takes one job, in as many windows as it needs, one after another.
  void start_one(DecodeBatch& batch, size_t index, Room room);

  bool is_active() const { return batch_ != nullptr; }
  /// Waits for the device, and closes the jobs.
  void finish() noexcept;
  Runner& runner() { return runner_; }

 private:
  /// One thread's share.
  struct Part {
    std::list<Task> tasks;
    std::unique_ptr<Window> window;
  };

  class Dealer;

  /// Null if the job fails at once, and is closed.
  Task* open(Part& part, size_t index);
  void plan(Part& part, Dealer& dealer, Room room);
  void seal(Window& window, uint64_t bytes_in_flight) const;
  void submit();
  void collect();
  void close(Part& part, const std::exception_ptr& error) noexcept;
  void close(std::exception_ptr error) noexcept;

  Runner runner_;
  DecodeBatch* batch_ = nullptr;
  std::vector<Part> parts_;
};

}  // namespace wavelane::gpu
