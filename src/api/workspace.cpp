// Opens devices.
#include "api/workspace.hpp"

#include "cpu/cpu_backend.hpp"
#include "gpu/gpu_backend.hpp"
#include "gpu/platforms.hpp"

namespace wavelane {

Backend& Workspace::backend(Device device, int index) {
  switch (device) {
    case Device::automatic:
    case Device::cpu:
      if (!cpu_) cpu_ = make_cpu_backend(chosen_isa());
      return *cpu_;
    case Device::cuda:
      if (!cuda_.contains(index))
        cuda_.emplace(index, gpu::make_backend(gpu::make_cuda_device(index)));
      return *cuda_[index];
    case Device::metal: break;
  }
  fail(ErrorKind::device, "this build has no ", name(device), " device");
}

}  // namespace wavelane
