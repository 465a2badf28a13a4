// Owners of CUDA's memory and handles.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <stdexcept>

namespace wavelane::bench {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

/// Keeps its size from one workload to the next, since pinning memory is slow.
template <cudaError_t (*allocate)(void**, size_t), cudaError_t (*release)(void*)>
class CudaMemory {
 public:
  /// The content is lost if it has to grow.
  uint8_t* reserve(size_t size) {
    if (size > size_) {
      void* data = nullptr;
      check(allocate(&data, size));
      data_.reset(data, release);
      size_ = size;
    }
    return static_cast<uint8_t*>(data_.get());
  }

 private:
  std::shared_ptr<void> data_;
  size_t size_ = 0;
};

using PinnedMemory = CudaMemory<cudaMallocHost, cudaFreeHost>;
using DeviceMemory = CudaMemory<cudaMalloc, cudaFree>;

template <class Handle>
using Owner = std::shared_ptr<std::remove_pointer_t<Handle>>;

/// A stream that does not wait for the default one.
inline Owner<cudaStream_t> make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return {stream, cudaStreamDestroy};
}

}  // namespace wavelane::bench
