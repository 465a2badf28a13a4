// Child processes and shared memory, on POSIX.
#include "isolate.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <iostream>

#include "codec.hpp"

namespace wavelane::bench {
namespace {

// Not 0, with which a peer may exit when it gives up.
constexpr int kFinishedStatus = 77;

void redirect_output(bool verbose) {
  if (!verbose) dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
}

}  // namespace

std::shared_ptr<void> shared_memory(size_t size) {
  void* data = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  require(data != MAP_FAILED, "mmap");  // NOLINT(performance-no-int-to-ptr)
  return {data, [size](void* mapped) { munmap(mapped, size); }};
}

bool run_isolated(const std::function<void()>& work, unsigned seconds, bool verbose) {
  std::fflush(nullptr);
  const pid_t child = fork();
  require(child >= 0, "fork");
  if (child == 0) {
    redirect_output(verbose);
    alarm(seconds);
    try {
      work();
      _exit(kFinishedStatus);
    } catch (const std::exception& error) {
      std::cerr << error.what() << '\n';
      _exit(1);
    }
  }
  int status = 0;
  require(waitpid(child, &status, 0) == child, "waitpid");
  return WIFEXITED(status) && WEXITSTATUS(status) == kFinishedStatus;
}

}  // namespace wavelane::bench
