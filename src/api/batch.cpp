// The public batch and its decoder.
#include "wavelane/batch.hpp"

#include "api/batch_state.hpp"
#include "api/workspace.hpp"
#include "base/guard.hpp"

namespace wavelane {

Batch::Batch(std::vector<BatchItem> items, BatchOptions options)
    : state_(guard(
          [&] { return std::make_shared<BatchState>(std::move(items), std::move(options)); })) {}

void Batch::prepare() {
  guard([&] { state_->prepare(); });
}

std::span<const BatchResult> Batch::results() const { return state_->results; }
const Report& Batch::report() const { return state_->report; }
void* Batch::data() const { return state_->data(); }

struct BatchDecoder::State : Workspace {
  State() = default;
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    try {
      wait();
    } catch (const std::exception&) {
      return;  // The device is idle by now; only the report can have failed.
    }
  }

  static Device device_for(const BatchOptions& options) {
    const bool implied =
        options.decode.device == Device::automatic && options.memory == Memory::device;
    return implied ? Device::cuda : options.decode.device;
  }

  void submit(const std::shared_ptr<BatchState>& batch) {
    wait();
    batch->submit(backend(device_for(batch->options), batch->options.decode.device_index), pool,
                  outputs);
    pending = batch;
  }

  void wait() {
    const std::shared_ptr<BatchState> batch = std::move(pending);
    if (!batch) return;
    batch->wait();
    const Device device = device_for(batch->options);
    if (device == batch->options.decode.device) {
      note_device(device, batch->report);
    } else {
      batch->report.device = device;
      batch->report.device_note += ", which holds the output";
    }
    for (BatchResult& result : batch->results) result.report.device = batch->report.device;
  }

  OutputPool outputs;
  std::shared_ptr<BatchState> pending;
};

BatchDecoder::BatchDecoder() : state_(guard([] { return std::make_unique<State>(); })) {}
BatchDecoder::BatchDecoder(BatchDecoder&&) noexcept = default;
BatchDecoder& BatchDecoder::operator=(BatchDecoder&&) noexcept = default;
BatchDecoder::~BatchDecoder() = default;

void BatchDecoder::submit(Batch& batch) {
  guard([&] { state_->submit(state_of(batch)); });
}

void BatchDecoder::wait() {
  guard([&] { state_->wait(); });
}

}  // namespace wavelane
