// How a back end that takes one job at a time, on any thread, decodes a batch.
#include "plan/decode_batch.hpp"

#include "plan/spread.hpp"

namespace wavelane {

void Backend::submit(DecodeBatch& batch) {
  spread(batch, [&](size_t index, int threads) {
    std::exception_ptr error;
    try {
      DecodeJob job = batch.open(index);
      job.threads = threads;
      decode(job);
    } catch (...) {
      error = std::current_exception();
    }
    batch.close(index, error);
  });
}

std::shared_ptr<uint8_t> Backend::allocate_on_device(uint64_t /*size*/) {
  fail(ErrorKind::device, describe(), " has no device memory");
}

}  // namespace wavelane
