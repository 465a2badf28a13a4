// Runs windows on a device: upload, blocks, wavelet levels, pixels; and at the end, download.
#include "gpu/gpu_backend.hpp"

#include "gpu/tables.hpp"
#include "gpu/window.hpp"

namespace wavelane::gpu {
namespace {

// Kept from one call to the next, since allocating on a device is slow.
class GrowingBuffer {
 public:
  uint8_t* ensure(Device& device, Memory memory, uint64_t size) {
    if (size > size_ || !data_) {
      data_.reset();
      size_ = 0;
      data_ = device.allocate(memory, size + size / 8 + 1);
      size_ = size + size / 8 + 1;
    }
    return data_.get();
  }

 private:
  Device::Allocation data_;
  uint64_t size_ = 0;
};

// Times the device's stages, if the job is being profiled.
class Timeline {
 public:
  Timeline(Device& device, Profile& profile) : device_(device), profile_(profile) {
    if (profile.enabled()) device.timestamp(0);
  }

  void end_stage(const char* name) {
    if (!profile_.enabled()) return;
    stages_.push_back(name);
    device_.timestamp(stages_.size());
  }

  void finish() {
    device_.wait();
    for (size_t i = 0; i < stages_.size(); ++i) {
      profile_.add(stages_[i], device_.platform(), device_.seconds_between(i, i + 1));
    }
  }

 private:
  Device& device_;
  Profile& profile_;
  std::vector<const char*> stages_;
};

class GpuBackend final : public Backend {
 public:
  GpuBackend(std::unique_ptr<Device> device, uint64_t window_size)
      : device_(std::move(device)), window_size_(window_size) {
    const auto tables = std::make_unique<Tables>();
    fill_tables(*tables);
    device_->copy({ensure(kTables, sizeof(Tables)), tables.get(), sizeof(Tables)});
    device_->wait();
  }

  std::string describe() const override {
    return text(device_->platform(), " (", device_->model(), ")");
  }

  void decode(const DecodeJob& job) override {
    const Output output(job);
    const Charge charge(job.budget, output.size());
    ensure(kOutput, output.size());
    // A window's blocks need about as much again for their state.
    const uint64_t window_size = std::min(window_size_, job.budget.remaining() / 4);
    for (bool more = true; more;) {
      Window window(output, job.budget);
      job.profile.time("packets", [&] {
        do {
          std::shared_ptr<TilePlan> tile = job.tiles.next();
          more = tile != nullptr;
          more ? window.add_tile(std::move(tile)) : window.add_rendering();
        } while (more && window.size() < window_size);
        window.seal(device_->group_capacity());
      });
      run(window, job);
    }
    Timeline timeline(*device_, job.profile);
    output.download(*device_, launch_.buffers[kOutput]);
    timeline.end_stage("download");
    timeline.finish();
  }

 private:
  uint8_t* ensure(BufferId buffer, uint64_t size) {
    return launch_.buffers[buffer] = buffers_[buffer].ensure(*device_, Memory::device, size);
  }

  void run(const Window& window, const DecodeJob& job) {
    const uint64_t input_size = window.size_of(kInput);
    Charge charge(job.budget, input_size);
    for (const BufferId buffer : {kInput, kBands, kWork}) charge.add(window.size_of(buffer));
    for (const BufferId buffer : {kInput, kBands, kWork}) ensure(buffer, window.size_of(buffer));
    // The flags come back through the same staging memory, which has an item for each of them.
    uint8_t* staging = staging_.ensure(*device_, Memory::staging, input_size);
    job.profile.time("gather", [&] { window.write_input(staging, job.threads); });

    Timeline timeline(*device_, job.profile);
    device_->copy({launch_.buffers[kInput], staging, input_size});
    device_->clear(launch_.buffers[kBands], window.size_of(kBands));
    timeline.end_stage("upload");
    for (const Command& command : window.commands()) {
      launch_.items = command.items;
      launch_.count = command.count;
      device_->launch(command.kernel, command.groups, launch_);
      timeline.end_stage(command.stage);
    }
    device_->copy({staging, launch_.buffers[kBands] + window.flags().begin, window.flags().size()});
    timeline.finish();
    window.report_damage(staging, job.tiles);
  }

  std::unique_ptr<Device> device_;
  uint64_t window_size_;
  std::array<GrowingBuffer, kBufferCount> buffers_;
  GrowingBuffer staging_;
  Launch launch_{};
};

}  // namespace

std::unique_ptr<Backend> make_backend(std::unique_ptr<Device> device, uint64_t window_size) {
  return std::make_unique<GpuBackend>(std::move(device), window_size);
}

}  // namespace wavelane::gpu
