// Uploads a recording's input, and launches its commands.
#include "gpu/runner.hpp"

#include "base/thread_pool.hpp"
#include "coding/ht_vlc_lookup.hpp"

namespace wavelane::gpu {

Timeline::Timeline(Device& device, Profile& profile) : device_(device), profile_(profile) {
  if (profile.enabled()) device.timestamp(0);
}

void Timeline::end_stage(const char* name) {
  if (!profile_.enabled()) return;
  stages_.push_back(name);
  device_.timestamp(stages_.size());
}

void Timeline::finish() {
  device_.wait();
  for (size_t i = 0; i < stages_.size(); ++i) {
    profile_.add(stages_[i], device_.platform(), device_.seconds_between(i, i + 1));
  }
}

Runner::Runner(std::unique_ptr<Device> device) : device_(std::move(device)) {
  const auto tables = std::make_unique<Tables>();
  tables->classic = make_classic_tables();
  std::copy(kVlcLookup.begin(), kVlcLookup.end(), tables->vlc);
  device_->copy({ensure(kTables, sizeof(Tables)), tables.get(), sizeof(Tables)});
  device_->wait();
}

uint8_t* Runner::grow(GrowingBuffer& buffer, Memory memory, uint64_t size) {
  if (size >= buffer.size) {
    buffer = {};
    const uint64_t with_slack = size + size / 8 + 1;
    buffer = {device_->allocate(memory, with_slack), with_slack};
  }
  return buffer.data.get();
}

uint8_t* Runner::ensure(BufferId buffer, uint64_t size) {
  return launch_.buffers[buffer] = grow(buffers_[buffer], Memory::device, size);
}

std::span<const uint8_t> Runner::run(const Recording& recording, ByteRange results, int threads,
                                     Budget& budget, Profile& profile) {
  const uint64_t staging_size = std::max(recording.input.size(), results.size());
  Charge charge(budget, staging_size);
  for (const Extent& extent : {recording.input, recording.bands, recording.work})
    charge.add(extent.size());
  uint8_t* input = ensure(kInput, recording.input.size());
  uint8_t* bands = ensure(kBands, recording.bands.size());
  ensure(kWork, recording.work.size());
  uint8_t* staging = grow(staging_, Memory::staging, staging_size);

  // Waking a thread takes about as long as copying this much.
  constexpr uint64_t kBytesPerThread = 1 << 20;
  profile.time("gather", [&] {
    parallel_for(int(std::min<uint64_t>(threads, 1 + recording.input.size() / kBytesPerThread)),
                 recording.writers.size(), [&](size_t i) { recording.writers[i](staging); });
  });

  Timeline timeline(*device_, profile);
  device_->copy({input, staging, recording.input.size()});
  device_->clear(bands, recording.bands.size());
  timeline.end_stage("upload");
  for (const Command& command : recording.commands) {
    launch_.items = command.items;
    launch_.count = command.count;
    device_->launch(command.kernel, command.groups, launch_);
    timeline.end_stage(command.stage);
  }
  device_->copy({staging, bands + results.begin, results.size()});
  timeline.finish();
  return {staging, results.size()};
}

}  // namespace wavelane::gpu
