// Owns a device and its buffers, and runs recordings on it.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "base/budget.hpp"
#include "base/profile.hpp"
#include "base/source_reader.hpp"
#include "gpu/recording.hpp"

namespace wavelane::gpu {

/// Times a device's stages, if the job is being profiled.
class Timeline {
 public:
  Timeline(Device& device, Profile& profile);

  void end_stage(const char* name);
  /// Waits for the device.
  void finish();

 private:
  Device& device_;
  Profile& profile_;
  std::vector<const char*> stages_;
};

class Runner {
 public:
  explicit Runner(std::unique_ptr<Device> device);

  Device& device() const { return *device_; }

  /// Makes a buffer at least this large. It keeps its content only if it was.
  uint8_t* ensure(BufferId buffer, uint64_t size);

  /// Returns the bytes `results` of `kBands` as the commands leave them, valid until the next run.
  std::span<const uint8_t> run(const Recording& recording, ByteRange results, int threads,
                               Budget& budget, Profile& profile);

 private:
  /// Kept from one run to the next, since allocating on a device is slow.
  struct GrowingBuffer {
    Device::Allocation data;
    uint64_t size = 0;
  };

  uint8_t* grow(GrowingBuffer& buffer, Memory memory, uint64_t size);

  std::unique_ptr<Device> device_;
  std::array<GrowingBuffer, kBufferCount> buffers_;
  GrowingBuffer staging_;
  Launch launch_{};
};

}  // namespace wavelane::gpu
