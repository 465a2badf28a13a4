// Collects the leniencies that a file needs.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "base/fail.hpp"

namespace wavelane {

/// Keeps the first place where each leniency shows. Messages name the kind, not the instance, so
/// the list stays short whatever the input.
class Warnings {
 public:
  explicit Warnings(bool strict = false) : strict_(strict) {}

  void add(uint64_t offset, std::string_view message) {
    if (strict_) fail_at(offset, ErrorKind::invalid, "strict mode: ", message);
    const auto same = [&](const Warning& warning) { return warning.message == message; };
    if (std::none_of(list_.begin(), list_.end(), same)) {
      list_.push_back({std::string(message), offset});
    }
  }

  void add(const std::vector<Warning>& others) {
    for (const Warning& warning : others) add(warning.offset, warning.message);
  }

  bool is_strict() const { return strict_; }
  const std::vector<Warning>& list() const { return list_; }

 private:
  bool strict_;
  std::vector<Warning> list_;
};

}  // namespace wavelane
