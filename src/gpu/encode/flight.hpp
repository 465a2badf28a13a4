// Encodes that go through a device together, and share each launch.
#pragma once

#include "gpu/encode/block_coder.hpp"
#include "gpu/encode/pieces.hpp"
#include "plan/encode_task.hpp"

namespace wavelane::gpu {

/// A queue with its buffers, and what its heaps have needed.
struct EncodeLine {
  explicit EncodeLine(std::shared_ptr<Device> device) : runner(std::move(device)) {}

  Runner runner;
  BlockCoder coder;
};

/// Opens and closes the tasks from `first` to `end`. Whatever goes wrong is the error of the tasks
/// concerned.
void fly(EncodeTasks& tasks, size_t first, size_t end, EncodeLine& line, FilePool& files) noexcept;

}  // namespace wavelane::gpu
