// Neighbouring samples that are stored at once: a GPU pays for each store, whatever its width.
#pragma once

#include "base/portable.hpp"

namespace wavelane {

template <class T, int kCount>
struct alignas(sizeof(T) * kCount < 16 ? sizeof(T) * kCount : 16) Run {
  T values[kCount];

  /// Stores no more than the first `count`.
  WL_FN void store(WL_DEVICE T* to, int count) const {
    if (count >= kCount && reinterpret_cast<uintptr_t>(to) % alignof(Run) == 0) {
      *reinterpret_cast<WL_DEVICE Run*>(to) = *this;
      return;
    }
    WL_UNROLL
    for (int i = 0; i < kCount; ++i) {
      if (i < count) to[i] = values[i];
    }
  }
};

}  // namespace wavelane
