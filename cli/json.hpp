// The results of the commands as JSON: always valid, all ASCII, and ended by a line feed.
#pragma once

#include <string>

#include "difference.hpp"
#include "outcome.hpp"
#include "profile.hpp"
#include "wavelane/wavelane.hpp"

namespace wavelane::cli {

std::string info_json(const Info& info, const Shape& shape);
std::string comparison_json(const Comparison& comparison);
std::string outcome_json(const Outcome& outcome);
std::string outcomes_json(const std::vector<Outcome>& outcomes);
std::string profile_json(const Profile& profile);

/// The usual spelling of a UUID, with its dashes.
std::string uuid_text(const UuidBox& box);

}  // namespace wavelane::cli
