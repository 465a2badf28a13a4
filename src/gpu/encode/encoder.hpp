// The encoding half of the GPU back end.
#pragma once

#include <deque>

#include "gpu/encode/flight.hpp"
#include "plan/recode_job.hpp"

namespace wavelane::gpu {

class GpuEncoder {
 public:
  /// Work goes to the device in flights of at most about `flight_size` bytes of memory.
  GpuEncoder(std::shared_ptr<Device> device, uint64_t flight_size)
      : device_(std::move(device)), flight_size_(flight_size), files_(*device_) {}

  /// As in `Backend`.
  void encode_batch(EncodeTasks& tasks);
  void encode_file(EncodeTask& task, Sink& out);
  void recode(const RecodeJob& job);

  /// The one that a lone job takes.
  EncodeLine& first_line();

 private:
  std::shared_ptr<Device> device_;
  uint64_t flight_size_;
  FilePool files_;
  std::deque<EncodeLine> lines_;
};

}  // namespace wavelane::gpu
