// Wavelane on the CPU.
#include "codecs/wavelane_codec.hpp"

namespace wavelane::bench {

Contender wavelane_cpu() {
  return {"Wavelane", {configuration<WavelaneCodec<std::vector<std::byte>>>(Device::cpu)}};
}

}  // namespace wavelane::bench
