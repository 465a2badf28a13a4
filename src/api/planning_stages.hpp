// The stages of a decode that come before any block is decoded, as the profile shows them.
#pragma once

#include <vector>

#include "api/request.hpp"
#include "base/profile.hpp"

namespace wavelane {

/// Enters what came before the profile: opening, if this is the image's first decode, and making
/// the request.
void begin_planning(const ImageState& image, const Request& request, Profile& profile);

/// Moves those stages to the front, in their order, and follows them with their total.
std::vector<Stage> with_planning_total(std::vector<Stage> stages);

}  // namespace wavelane
