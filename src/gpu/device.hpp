// All that a platform supplies to the GPU pipeline. Commands run in order, after the call returns.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "gpu/kernels/items.hpp"

namespace wavelane::gpu {

enum class KernelId {
  classic,
  ht_quads,
  ht_magsgn,
  ht_finish,
  wavelet32,
  wavelet64,
  wavelet_float,
  pixels
};

enum class Memory {
  device,
  staging,  ///< On the host, and quick to copy to and from.
};

/// A rectangle of bytes to copy, between the host and the device in either direction.
struct Copy {
  void* to;
  const void* from;
  size_t row_size;
  size_t rows = 1;
  size_t to_stride = 0;
  size_t from_stride = 0;
};

class Device {
 public:
  using Allocation = std::shared_ptr<uint8_t>;

  virtual ~Device() = default;

  /// The platform, as profiles name it.
  virtual std::string platform() const = 0;
  virtual std::string model() const = 0;
  /// How many groups can be at work at once.
  virtual uint32_t group_capacity() const = 0;

  virtual Allocation allocate(Memory memory, size_t size) = 0;
  virtual void clear(void* data, size_t size) = 0;
  virtual void copy(const Copy& copy) = 0;
  virtual void launch(KernelId kernel, uint32_t groups, const Launch& launch) = 0;
  /// Notes, under a small number, when the commands so far are done.
  virtual void timestamp(size_t slot) = 0;
  /// Returns when all commands are done, or throws if one failed.
  virtual void wait() = 0;
  /// After `wait`.
  virtual double seconds_between(size_t first_slot, size_t second_slot) = 0;
};

}  // namespace wavelane::gpu
