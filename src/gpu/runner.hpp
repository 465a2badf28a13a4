// Owns a queue of a device and its buffers, and runs recordings on them.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "base/budget.hpp"
#include "base/profile.hpp"
#include "gpu/recording.hpp"

namespace wavelane::gpu {

/// A stage of the host's work. If the job is being profiled, the platform's profilers see it too.
class HostStage {
 public:
  HostStage(const char* name, Device& device, Profile& profile);
  HostStage(const HostStage&) = delete;
  HostStage& operator=(const HostStage&) = delete;
  ~HostStage();

 private:
  const char* name_;
  Device& device_;
  Profile& profile_;
  double start_ = 0;
};

class Runner {
 public:
  explicit Runner(std::shared_ptr<Device> device);

  Device& device() const { return *device_; }
  Queue& queue() const { return *queue_; }

  /// Makes a buffer at least this large. It keeps its content, here and in `submit`, unless it has
  /// to grow. The first recording's share of it is at the start.
  uint8_t* reserve(BufferId buffer, uint64_t size);

  /// Uploads the recordings' input, and starts their commands, like ones in one launch, and then
  /// their downloads. `wait` must follow, even if this throws; `budget` and `profile` are used
  /// until then.
  void submit(std::span<const Recording* const> recordings, int threads, Budget& budget,
              Profile& profile);
  void wait();
  /// What a recording asked to `fetch`, from `wait` until the next `submit`.
  uint8_t* fetched(size_t recording) const;

  /// Frees the buffers, which are otherwise kept, since allocating on a device is slow.
  void release();

 private:
  struct GrowingBuffer {
    Device::Allocation data;
    uint64_t size = 0;
  };

  /// Where one recording's share of each buffer begins.
  struct Share {
    std::array<uint64_t, kOwnBuffers> offsets;
    uint64_t fetched;
  };

  void grow(GrowingBuffer& buffer, Space space, uint64_t size);
  uint8_t* start_of(size_t recording, int buffer) const;
  void lay_out(std::span<const Recording* const> recordings, Budget& budget);
  void gather(std::span<const Recording* const> recordings, int threads);
  void launch(std::span<const Recording* const> recordings);
  void download(std::span<const Recording* const> recordings);
  void end_stage(const char* name, const DeviceWork& work);

  std::shared_ptr<Device> device_;
  Device::Allocation tables_;
  std::array<GrowingBuffer, kOwnBuffers> buffers_;
  GrowingBuffer staging_;  ///< Holds the input, and later what is fetched.
  std::unique_ptr<Queue> queue_;

  std::vector<Share> shares_;
  uint64_t input_size_ = 0;
  Charge charge_;
  Profile* profile_ = nullptr;
  double start_ = 0;  ///< The host's time at the first timestamp.
  std::vector<std::pair<const char*, DeviceWork>> stages_;
};

}  // namespace wavelane::gpu
