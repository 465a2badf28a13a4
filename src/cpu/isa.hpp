// The instruction sets that the CPU kernels are built for, and the choice among them.
#pragma once

#include <array>
#include <string_view>
#include <vector>

namespace wavelane {

/// From the least capable up. `avx512_icl` adds the byte permutes and funnel shifts of VBMI2.
enum class Isa { portable, neon, sse4, avx2, avx512, avx512_icl };
constexpr size_t kIsaCount = 6;

/// One build of a kernel for each instruction set; null where the compiler made none.
template <class Kernel>
using PerIsa = std::array<Kernel*, kIsaCount>;

std::string_view name(Isa isa);

/// Those that are built and that this processor runs, from the least capable up.
std::vector<Isa> available_isas();

/// The best available, capped by the environment variable WAVELANE_ISA.
Isa chosen_isa();

}  // namespace wavelane
