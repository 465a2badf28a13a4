// Runs code in a child process, since a peer may exit, crash or hang on a stream it dislikes, and
// may fix the size of its thread pool for the life of the process.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace wavelane::bench {

/// Zeroed bytes that parent and child share.
std::shared_ptr<void> shared_memory(size_t size);

/// Whether `work` returned, without an exception, within `seconds`. Its output is discarded unless
/// `verbose`. The caller must have started no thread.
bool run_isolated(const std::function<void()>& work, unsigned seconds, bool verbose);

}  // namespace wavelane::bench
