// Builds messages and throws the library's error.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>

#include "wavelane/error.hpp"

namespace wavelane {

/// Joins strings and numbers.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::string out;
  const auto append = [&]<class Part>(const Part& part) {
    if constexpr (std::is_arithmetic_v<Part>) {
      out += std::to_string(part);
    } else {
      out += part;
    }
  };
  (append(parts), ...);
  return out;
}

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(ErrorKind kind, const Parts&... parts) {
  throw Error(kind, text(parts...));
}

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail_at(uint64_t offset, ErrorKind kind,
                                                    const Parts&... parts) {
  throw Error(kind, text(parts...), offset);
}

}  // namespace wavelane
