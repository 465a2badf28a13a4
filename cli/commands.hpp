// The commands. Each returns whether all went well, or throws what stopped it.
#pragma once

#include "arguments.hpp"
#include "profile.hpp"

namespace wavelane::cli {

bool run_info(const Arguments& arguments, Profile& profile);
bool run_decode(const Arguments& arguments, Profile& profile);
/// Recodes too.
bool run_encode(const Arguments& arguments, Profile& profile);
bool run_compare(const Arguments& arguments, Profile& profile);

}  // namespace wavelane::cli
