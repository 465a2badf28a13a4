// Files spans of time under their stages.
#include "base/profile.hpp"

#include <functional>
#include <thread>

namespace wavelane {

void Profile::add(std::string_view name, std::string_view where, double seconds, bool inclusive) {
  if (!enabled_) return;
  const uint64_t thread = std::hash<std::thread::id>()(std::this_thread::get_id());
  add({std::string(name), std::string(where), 0, inclusive},
      {Stopwatch::now() - seconds, seconds, thread});
}

void Profile::add(std::string_view name, std::string_view where, const Span& span,
                  const DeviceWork& work) {
  if (enabled_) add({std::string(name), std::string(where), 0, false, work}, span);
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
    stage->work += part.work;
  }
  stage->seconds += span.seconds;
  if (stage->spans.size() < kMostSpans) stage->spans.push_back(span);
}

}  // namespace wavelane
