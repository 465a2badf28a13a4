// Takes the place of the CUDA device in a build with no toolkit.
#include "base/fail.hpp"
#include "gpu/platforms.hpp"

namespace wavelane::gpu {

std::unique_ptr<Device> make_cuda_device(int /*index*/) {
  fail(ErrorKind::device, "this build has no cuda device: it was made without the CUDA toolkit");
}

}  // namespace wavelane::gpu
