// The one place that knows which peers the build found.
#include "contenders.hpp"

namespace wavelane::bench {

std::vector<Contender> cpu_contenders() {
  std::vector<Contender> list{wavelane_cpu()};
#ifdef HAVE_OPENJPEG
  list.push_back(openjpeg());
#endif
#ifdef HAVE_GROK
  list.push_back(grok());
#endif
#ifdef HAVE_OPENJPH
  list.push_back(openjph());
#endif
#ifdef HAVE_OPENHTJ2K
  list.push_back(openhtj2k());
#endif
  return list;
}

std::vector<Contender> gpu_contenders() {
  std::vector<Contender> list;
#ifdef HAVE_CUDA
  list.push_back(wavelane_cuda());
#endif
#ifdef HAVE_NVJPEG2000
  list.push_back(nvjpeg2000());
#endif
  return list;
}

std::optional<Contender> standard_peer([[maybe_unused]] bool ht) {
#ifdef HAVE_OPENJPEG
  if (!ht) return openjpeg();
#endif
#ifdef HAVE_OPENJPH
  if (ht) return openjph();
#endif
  return std::nullopt;
}

}  // namespace wavelane::bench
