// Wavelane on a CUDA device, with its output in pinned memory.
#include "codecs/cuda_memory.hpp"
#include "codecs/wavelane_codec.hpp"

namespace wavelane::bench {

Contender wavelane_cuda() {
  return {"Wavelane", {configuration<WavelaneCodec<PinnedMemory>>(Device::cuda)}};
}

}  // namespace wavelane::bench
