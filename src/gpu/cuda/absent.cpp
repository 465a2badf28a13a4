// Takes the place of the CUDA device in a build with no toolkit.
#include "gpu/platforms.hpp"

namespace wavelane {

std::unique_ptr<Backend> make_cuda_backend() {
  fail(ErrorKind::device, "this build has no cuda device: it was made without the CUDA toolkit");
}

}  // namespace wavelane
