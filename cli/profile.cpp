// Adds up stages, and shows them as a table.
#include "profile.hpp"

#include <algorithm>
#include <iomanip>

#include "console.hpp"
#include "pictures/text.hpp"
#include "unicode.hpp"

namespace wavelane::cli {

using pictures::text;

Profile::Timer::~Timer() {
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start_;
  profile_.add(Stage{name_, "cpu", time.count(), inclusive_});
}

void Profile::add(const Stage& stage) {
  const auto same = std::ranges::find_if(stages_, [&](const Stage& known) {
    return known.name == stage.name && known.where == stage.where;
  });
  if (same == stages_.end()) return stages_.push_back(stage);
  same->seconds += stage.seconds;
}

void Profile::add(const std::vector<Stage>& stages, const std::string& device_note) {
  for (const Stage& stage : stages) add(stage);
  if (!device_note.empty() && std::ranges::count(device_notes_, device_note) == 0) {
    device_notes_.push_back(device_note);
  }
}

std::string Profile::device_note() const {
  std::string joined;
  for (const std::string& note : device_notes_) joined += (joined.empty() ? "" : "; ") + note;
  return joined;
}

std::string Profile::as_table() const {
  std::vector<std::vector<std::string>> rows = {
      {"stage", "where", "        ms", "includes others"}};
  for (const Stage& stage : stages_) {
    rows.push_back({stage.name, stage.where,
                    text(std::fixed, std::setprecision(3), std::setw(10), stage.seconds * 1000),
                    stage.inclusive ? "yes" : "no"});
  }
  return table(rows) +
         (device_notes_.empty() ? "" : text("device: ", printable(device_note()), "\n"));
}

}  // namespace wavelane::cli
