// Lays recordings side by side in the buffers, and feeds the queue.
#include "gpu/runner.hpp"

#include "base/thread_pool.hpp"
#include "coding/ht_vlc_lookup.hpp"
#include "gpu/kernels/items.hpp"

namespace wavelane::gpu {
namespace {

constexpr uint64_t kShareAlignment = 256;

}  // namespace

HostStage::HostStage(const char* name, Device& device, Profile& profile)
    : name_(name), device_(device), profile_(profile) {
  if (!profile.enabled()) return;
  device.begin_range(name);
  start_ = Stopwatch::now();
}

HostStage::~HostStage() {
  if (!profile_.enabled()) return;
  profile_.add(name_, "cpu", Stopwatch::now() - start_);
  device_.end_range();
}

Runner::Runner(std::shared_ptr<Device> device)
    : device_(std::move(device)),
      tables_(device_->allocate(Space::device, sizeof(Tables))),
      queue_(device_->make_queue()) {
  const auto tables = std::make_unique<Tables>();
  tables->classic = make_classic_tables();
  std::copy(kVlcLookup.begin(), kVlcLookup.end(), tables->vlc.entries);
  tables->symbols = make_symbol_tables();
  tables->ht_encoder = make_ht_encoder_tables();
  std::copy(kMelSteps.begin(), kMelSteps.end(), tables->mel.steps);
  queue_->copy({tables_.get(), tables.get(), sizeof(Tables)});
  queue_->wait();
}

void Runner::release() {
  buffers_ = {};
  staging_ = {};
}

void Runner::grow(GrowingBuffer& buffer, Space space, uint64_t size) {
  if (size < buffer.size) return;
  buffer = {};
  const uint64_t with_slack = size + size / 8 + 1;
  buffer = {device_->allocate(space, with_slack), with_slack};
}

uint8_t* Runner::reserve(BufferId buffer, uint64_t size) {
  grow(buffers_[buffer], Space::device, size);
  return buffers_[buffer].data.get();
}

uint8_t* Runner::start_of(size_t recording, int buffer) const {
  return buffers_[buffer].data.get() + shares_[recording].offsets[buffer];
}

uint8_t* Runner::fetched(size_t recording) const {
  return staging_.data.get() + shares_[recording].fetched;
}

void Runner::submit(std::span<const Recording* const> recordings, int threads, Budget& budget,
                    Profile& profile) {
  profile_ = &profile;
  stages_.clear();
  {
    const HostStage stage("gather", *device_, profile);
    lay_out(recordings, budget);
    gather(recordings, threads);
  }
  const HostStage stage("launch", *device_, profile);
  if (profile.enabled()) {
    start_ = Stopwatch::now();
    queue_->timestamp(0);
  }
  queue_->copy({buffers_[kInput].data.get(), staging_.data.get(), input_size_});
  end_stage("upload", {.bytes_to_device = input_size_});
  launch(recordings);
  download(recordings);
}

void Runner::lay_out(std::span<const Recording* const> recordings, Budget& budget) {
  std::array<Extent, kOwnBuffers> totals;
  Extent fetched;
  shares_.clear();
  for (const Recording* recording : recordings) {
    Share& share = shares_.emplace_back();
    for (int buffer = 0; buffer < kOwnBuffers; ++buffer) {
      share.offsets[buffer] =
          totals[buffer].add(recording->extents[buffer].size(), kShareAlignment);
    }
    share.fetched = fetched.add(recording->fetched.size());
  }
  input_size_ = totals[kInput].size();
  const uint64_t staging_size = std::max(input_size_, fetched.size());
  charge_ = Charge(budget, staging_size);
  for (const Extent& total : totals) charge_.add(total.size());
  for (int buffer = 0; buffer < kOwnBuffers; ++buffer)
    reserve(BufferId(buffer), totals[buffer].size());
  grow(staging_, Space::pinned, staging_size);
}

void Runner::gather(std::span<const Recording* const> recordings, int threads) {
  // Waking a thread takes about as long as copying this much.
  constexpr uint64_t kBytesPerThread = 1 << 19;
  std::vector<size_t> ends;
  size_t total = 0;
  for (const Recording* recording : recordings) ends.push_back(total += recording->writers.size());
  parallel_for(
      int(std::min<uint64_t>(threads, 1 + input_size_ / kBytesPerThread)), total, [&](size_t i) {
        const auto owner = size_t(std::upper_bound(ends.begin(), ends.end(), i) - ends.begin());
        const auto& writers = recordings[owner]->writers;
        writers[i + writers.size() - ends[owner]](staging_.data.get() +
                                                  shares_[owner].offsets[kInput]);
      });
}

void Runner::launch(std::span<const Recording* const> recordings) {
  std::vector<std::pair<const Command*, size_t>> commands;
  for (size_t i = 0; i < recordings.size(); ++i) {
    for (const Command& command : recordings[i]->commands) commands.emplace_back(&command, i);
  }
  const auto key = [](const auto& entry) {
    return std::pair(entry.first->step, entry.first->kernel);
  };
  std::stable_sort(commands.begin(), commands.end(),
                   [&](const auto& a, const auto& b) { return key(a) < key(b); });

  for (auto next = commands.begin(); next != commands.end();) {
    const auto first = next;
    Grid grid{.tables = reinterpret_cast<const Tables*>(tables_.get())};
    DeviceWork work{.launches = 1};
    for (; next != commands.end() && key(*next) == key(*first) && grid.count < kMostLaunches;
         ++next) {
      const auto& [command, recording] = *next;
      Launch& launch = grid.launches[grid.count++] = {
          .items = command->items, .count = command->count, .groups = command->groups};
      for (int buffer = 0; buffer < kOwnBuffers; ++buffer)
        launch.buffers[buffer] = start_of(recording, buffer);
      work.bytes_moved += command->bytes_moved;
    }
    queue_->launch(first->first->kernel, grid);
    end_stage(first->first->stage, work);
  }
}

void Runner::download(std::span<const Recording* const> recordings) {
  DeviceWork work;
  for (size_t i = 0; i < recordings.size(); ++i) {
    for (auto [buffer, offset, copy, place] : recordings[i]->downloads) {
      copy.from = start_of(i, buffer) + offset;
      if (copy.to == nullptr) copy.to = staging_.data.get() + shares_[i].fetched + place;
      queue_->copy(copy);
      work.bytes_from_device += copy.row_size * copy.rows;
    }
  }
  end_stage("download", work);
}

void Runner::end_stage(const char* name, const DeviceWork& work) {
  if (!profile_->enabled()) return;
  queue_->timestamp(stages_.size() + 1);
  stages_.emplace_back(name, work);
}

void Runner::wait() {
  const Charge charge = std::exchange(charge_, {});
  const auto stages = std::exchange(stages_, {});
  queue_->wait();
  Span span{.start = start_, .track = reinterpret_cast<uintptr_t>(this)};
  for (size_t i = 0; i < stages.size(); ++i) {
    span.start += span.seconds;
    span.seconds = queue_->seconds_between(i, i + 1);
    profile_->add(stages[i].first, device_->platform(), span, stages[i].second);
  }
}

}  // namespace wavelane::gpu
