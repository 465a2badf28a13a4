// Orders and sums the stages of planning.
#include "api/planning_stages.hpp"

#include <array>

namespace wavelane {

void begin_planning(const ImageState& image, const Request& request, Profile& profile) {
  const bool first = !image.decoded.exchange(true, std::memory_order_relaxed);
  profile.add("open", "cpu", first ? image.opening : Span{request.making.start}, {});
  profile.add("plan", "cpu", request.making, {});
}

std::vector<Stage> with_planning_total(std::vector<Stage> stages) {
  if (stages.empty()) return stages;
  static constexpr std::array<std::string_view, 6> kNames{"open",    "plan",   "crop",
                                                          "prepare", "gather", "upload"};
  const auto rank = [](const Stage& stage) {
    return size_t(std::ranges::find(kNames, stage.name) - kNames.begin());
  };
  std::ranges::stable_sort(stages, {}, rank);
  Stage total{"planning", "cpu", 0, true};
  auto next = stages.begin();
  for (; next != stages.end() && rank(*next) < kNames.size(); ++next)
    total.seconds += next->seconds;
  stages.insert(next, std::move(total));
  return stages;
}

}  // namespace wavelane
