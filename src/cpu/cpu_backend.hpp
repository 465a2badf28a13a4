// The CPU back end.
#pragma once

#include <memory>

#include "cpu/isa.hpp"
#include "plan/backend.hpp"

namespace wavelane {

/// `isa` is one of `available_isas()`.
std::unique_ptr<Backend> make_cpu_backend(Isa isa);

}  // namespace wavelane
