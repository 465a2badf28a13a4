// Files spans of time under their stages.
#include "base/profile.hpp"

#include <functional>
#include <thread>

namespace wavelane {

void Profile::add(std::string_view name, std::string_view where, double seconds, bool inclusive) {
  if (!enabled_) return;
  const uint64_t thread = std::hash<std::thread::id>()(std::this_thread::get_id());
  const Span span{Stopwatch::now() - seconds, seconds, thread};
  const double own = inclusive ? seconds : std::max(seconds - nested_seconds(span), 0.0);
  add({std::string(name), std::string(where), own, inclusive}, span);
}

double Profile::nested_seconds(const Span& span) {
  const std::lock_guard lock(mutex_);
  std::vector<Span>& earlier = outermost_[span.track];
  double seconds = 0;
  for (; !earlier.empty() && earlier.back().start + earlier.back().seconds / 2 > span.start;
       earlier.pop_back()) {
    seconds += earlier.back().seconds;
  }
  earlier.push_back(span);
  return seconds;
}

void Profile::add(std::string_view name, std::string_view where, const Span& span,
                  const DeviceWork& work) {
  if (enabled_) add({std::string(name), std::string(where), span.seconds, false, work}, span);
}

void Profile::add(const Stage& part, const Span& span) {
  constexpr size_t kMostSpans = 16384;
  const std::lock_guard lock(mutex_);
  auto stage = std::find_if(stages_.begin(), stages_.end(), [&](const Stage& known) {
    return known.name == part.name && known.where == part.where;
  });
  if (stage == stages_.end()) {
    stage = stages_.insert(stage, part);
  } else {
    stage->seconds += part.seconds;
    stage->work += part.work;
  }
  if (stage->spans.size() < kMostSpans) stage->spans.push_back(span);
}

}  // namespace wavelane
