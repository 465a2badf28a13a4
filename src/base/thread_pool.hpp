// Runs work on several threads, from a pool that all calls share.
#pragma once

#include <cstddef>
#include <functional>

namespace wavelane {

/// `threads` if it is positive, else the number of cores that the process may use.
int resolve_threads(int threads);

/// Whether a job's threads may have to wait, for any time, for code of the caller's.
enum class Stay { brief, indefinite };

/// Runs `work` on the calling thread and on up to `threads - 1` others, and returns when every run
/// has ended. Any one run must be able to finish the job alone, because a helper that has not begun
/// when the caller's run ends is not used. The first exception is rethrown. One thread starts none.
void run_on_threads(int threads, const std::function<void()>& work, Stay stay = Stay::brief);

/// Calls `task` once for each index below `count`, stopping early after an exception.
void parallel_for(int threads, size_t count, const std::function<void(size_t)>& task);

}  // namespace wavelane
