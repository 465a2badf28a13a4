// Detects the processor's features. Highway's own detection is in a shared library that, in
// version 1.0, spends 3 ms calibrating a timer when it loads; with this, its headers are enough.
#include "cpu/isa.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/fail.hpp"
#include "cpu/kernels.hpp"

namespace wavelane {
namespace {

constexpr std::array<std::string_view, kIsaCount> kNames = {"portable", "neon",   "sse4",
                                                            "avx2",     "avx512", "avx512_icl"};

// Highway 1.0.3 also lets the compiler use AVX-VNNI for `avx512_icl`, which Ice Lake and Zen 4
// lack. No kernel has a dot product, so none is emitted.
Isa best_of_processor() {
#if defined(__x86_64__)
  if (!__builtin_cpu_supports("sse4.2")) return Isa::portable;
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2") ||
      !__builtin_cpu_supports("fma")) {
    return Isa::sse4;
  }
  if (!__builtin_cpu_supports("avx512bw") || !__builtin_cpu_supports("avx512dq") ||
      !__builtin_cpu_supports("avx512vl")) {
    return Isa::avx2;
  }
  if (!__builtin_cpu_supports("avx512vbmi2") || !__builtin_cpu_supports("avx512bitalg") ||
      !__builtin_cpu_supports("gfni")) {
    return Isa::avx512;
  }
  return Isa::avx512_icl;
#else
  return Isa::neon;  // Every 64-bit Arm has it; elsewhere it is not built.
#endif
}

}  // namespace

std::string_view name(Isa isa) { return kNames[size_t(isa)]; }

std::vector<Isa> available_isas() {
  std::vector<Isa> isas;
  for (size_t i = 0; i <= size_t(best_of_processor()); ++i) {
    if (kClassicKernels[i] != nullptr) isas.push_back(Isa(i));
  }
  return isas;
}

Isa chosen_isa() {
  std::vector<Isa> isas = available_isas();
  if (const char* cap = std::getenv("WAVELANE_ISA"); cap != nullptr && *cap != '\0') {
    const auto* found = std::find(kNames.begin(), kNames.end(), cap);
    if (found == kNames.end()) {
      fail(ErrorKind::device,
           "WAVELANE_ISA must be portable, neon, sse4, avx2, avx512 or avx512_icl");
    }
    std::erase_if(isas, [&](Isa isa) { return isa > Isa(found - kNames.begin()); });
  }
  return isas.back();
}

}  // namespace wavelane
