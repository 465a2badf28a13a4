// Owners of pinned and device memory.
#pragma once

#include <cuda_runtime_api.h>

#include "codec.hpp"

namespace wavelane::bench {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

template <cudaError_t (*allocate)(void**, size_t), cudaError_t (*release)(void*)>
class CudaMemory {
 public:
  explicit CudaMemory(size_t size) { check(allocate(&data_, size)); }
  CudaMemory(const CudaMemory&) = delete;
  CudaMemory& operator=(const CudaMemory&) = delete;
  ~CudaMemory() { release(data_); }

  void* data() const { return data_; }

 private:
  void* data_ = nullptr;
};

using PinnedMemory = CudaMemory<cudaMallocHost, cudaFreeHost>;
using DeviceMemory = CudaMemory<cudaMalloc, cudaFree>;

}  // namespace wavelane::bench
