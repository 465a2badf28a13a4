// How a back end that takes one job at a time, on any thread, decodes a batch.
#include "plan/decode_batch.hpp"

#include "base/thread_pool.hpp"

namespace wavelane {

void Backend::submit(DecodeBatch& batch) {
  const auto run = [&](size_t index, int threads) {
    std::exception_ptr error;
    try {
      DecodeJob job = batch.open(index);
      job.threads = threads;
      decode(job);
    } catch (...) {
      error = std::current_exception();
    }
    batch.close(index, error);
  };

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

std::shared_ptr<uint8_t> Backend::allocate_on_device(uint64_t /*size*/) {
  fail(ErrorKind::device, describe(), " has no device memory");
}

}  // namespace wavelane
