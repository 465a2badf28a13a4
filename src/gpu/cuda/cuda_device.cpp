// The CUDA device: one stream, on the GPU that is current in the thread that first uses it.
#include <cuda_runtime_api.h>

#include <vector>

#include "base/fail.hpp"
#include "gpu/cuda/kernels.hpp"
#include "gpu/kernels/dialect.hpp"
#include "gpu/platforms.hpp"

namespace wavelane::gpu {
namespace {

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Clears it, so that the next call does not inherit it.
  fail(status == cudaErrorMemoryAllocation ? ErrorKind::memory : ErrorKind::device,
       "the cuda device cannot ", action, ": ", cudaGetErrorString(status));
}

// Makes a GPU current for a while, and leaves the caller's choice as it was.
class Current {
 public:
  explicit Current(int gpu) : gpu_(gpu) {
    check(cudaGetDevice(&previous_), "be used");
    if (previous_ != gpu_) check(cudaSetDevice(gpu_), "be used");
  }
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
  ~Current() {
    if (previous_ != gpu_) cudaSetDevice(previous_);
  }

 private:
  int gpu_;
  int previous_ = 0;
};

class CudaDevice final : public Device {
 public:
  CudaDevice() {
    int count = 0;
    check(cudaGetDeviceCount(&count), "be opened; is there an NVIDIA GPU with a driver?");
    check(cudaGetDevice(&gpu_), "be opened");
    check(cudaGetDeviceProperties(&properties_, gpu_), "be opened");
    check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "make a stream");
  }
  CudaDevice(const CudaDevice&) = delete;
  CudaDevice& operator=(const CudaDevice&) = delete;
  ~CudaDevice() override {
    for (cudaEvent_t event : events_) cudaEventDestroy(event);
    cudaStreamDestroy(stream_);
  }

  std::string platform() const override { return "cuda"; }
  std::string model() const override { return properties_.name; }
  uint32_t group_capacity() const override {
    return uint32_t(properties_.multiProcessorCount * properties_.maxBlocksPerMultiProcessor);
  }

  Allocation allocate(Memory memory, size_t size) override {
    const Current current(gpu_);
    void* data = nullptr;
    check(memory == Memory::device ? cudaMalloc(&data, size) : cudaMallocHost(&data, size),
          "allocate memory");
    return {static_cast<uint8_t*>(data), memory == Memory::device ? cudaFree : cudaFreeHost};
  }

  void clear(void* data, size_t size) override {
    const Current current(gpu_);
    check(cudaMemsetAsync(data, 0, size, stream_), "clear memory");
  }

  void copy(const Copy& copy) override {
    const Current current(gpu_);
    const bool contiguous =
        copy.rows == 1 || (copy.to_stride == copy.row_size && copy.from_stride == copy.row_size);
    check(contiguous ? cudaMemcpyAsync(copy.to, copy.from, copy.row_size * copy.rows,
                                       cudaMemcpyDefault, stream_)
                     : cudaMemcpy2DAsync(copy.to, copy.to_stride, copy.from, copy.from_stride,
                                         copy.row_size, copy.rows, cudaMemcpyDefault, stream_),
          "copy");
  }

  void launch(KernelId kernel, uint32_t groups, const Launch& launch) override {
    const Current current(gpu_);
    Launch argument = launch;
    void* arguments[] = {&argument};
    check(cudaLaunchKernel(cuda_kernel(kernel), groups, kGroupSize, arguments, 0, stream_),
          "start a kernel");
  }

  void timestamp(size_t slot) override {
    const Current current(gpu_);
    while (events_.size() <= slot) {
      cudaEvent_t event = nullptr;
      check(cudaEventCreate(&event), "make an event");
      events_.push_back(event);
    }
    check(cudaEventRecord(events_[slot], stream_), "record an event");
  }

  void wait() override { check(cudaStreamSynchronize(stream_), "finish its work"); }

  double seconds_between(size_t first_slot, size_t second_slot) override {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, events_[first_slot], events_[second_slot]),
          "read a time");
    return milliseconds / 1e3;
  }

 private:
  int gpu_ = 0;
  cudaDeviceProp properties_{};
  cudaStream_t stream_ = nullptr;
  std::vector<cudaEvent_t> events_;
};

}  // namespace

std::unique_ptr<Device> make_cuda_device() { return std::make_unique<CudaDevice>(); }

}  // namespace wavelane::gpu
