// Windows that go to a device together, and the jobs that end with them.
#pragma once

#include <list>
#include <memory>

#include "gpu/planner.hpp"
#include "gpu/runner.hpp"

namespace wavelane::gpu {

/// Neither `start` call waits for the last of its work. Whatever goes wrong is the error of the
/// jobs concerned.
class Flight {
 public:
  explicit Flight(std::shared_ptr<Device> device) : runner_(std::move(device)) {}

  void start(DecodeBatch& batch, std::list<Part> parts) noexcept;
  /// Plans one job too, in windows of about `window_size` bytes, one after another.
  void start_alone(DecodeBatch& batch, size_t index, uint64_t window_size);

  bool is_active() const { return batch_ != nullptr; }
  /// Waits for the device, and closes the jobs.
  void finish() noexcept;
  Runner& runner() { return runner_; }

 private:
  void submit();
  template <class Action>
  void collect(const Action& then);
  void close(std::exception_ptr error) noexcept;

  Runner runner_;
  DecodeBatch* batch_ = nullptr;
  std::list<Part> parts_;
};

}  // namespace wavelane::gpu
