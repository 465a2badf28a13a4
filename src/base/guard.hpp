// Keeps the promise that public calls throw `Error` alone.
#pragma once

#include <new>
#include <stdexcept>

#include "base/fail.hpp"

namespace wavelane {

template <class Call>
auto guard(Call&& call) {
  try {
    return call();
  } catch (const std::bad_alloc&) {
    fail(ErrorKind::memory, "out of memory");
  } catch (const std::length_error&) {
    fail(ErrorKind::memory, "out of memory");
  }
}

}  // namespace wavelane
