// Shares the threads of a batch out among its images.
#pragma once

#include <vector>

#include "base/rect.hpp"
#include "base/thread_pool.hpp"

namespace wavelane {

/// Calls `run(index, threads)` for each image.
template <class AnyBatch, class Run>
void spread(const AnyBatch& batch, const Run& run) {
  uint64_t total = 0;
  for (size_t i = 0; i < batch.size(); ++i) total = saturating_add(total, batch.samples(i));
  // A thread to each image wastes the least, unless the others would have to wait for that one.
  constexpr uint64_t kLeastToShare = 1 << 19;
  const uint64_t least_shared = std::max(total / (2 * uint64_t(batch.threads)), kLeastToShare);
  std::vector<size_t> small;
  for (size_t i = 0; i < batch.size(); ++i) {
    batch.samples(i) > least_shared || batch.size() == 1 ? run(i, batch.threads)
                                                         : small.push_back(i);
  }
  parallel_for(batch.threads, small.size(), [&](size_t i) { run(small[i], 1); });
}

}  // namespace wavelane
