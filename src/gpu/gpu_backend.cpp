// Cuts a batch into flights, and keeps several under way: while the host plans one, the others are
// being uploaded, decoded and downloaded.
#include "gpu/gpu_backend.hpp"

#include <array>
#include <optional>

#include "gpu/encode/encoder.hpp"
#include "gpu/flight.hpp"
#include "gpu/plane_wavelet.hpp"

namespace wavelane::gpu {
namespace {

// More would share the hardware's queues, and then wait for one another.
constexpr uint64_t kFlights = 4;

class BatchOfOne final : public DecodeBatch {
 public:
  explicit BatchOfOne(const DecodeJob& job) : DecodeBatch(job.budget, job.profile), job_(job) {
    threads = job.threads;
  }

  size_t size() const override { return 1; }
  uint64_t samples(size_t /*index*/) const override { return job_.plan.sample_count(); }
  DecodeJob open(size_t /*index*/) override { return job_; }
  void close(size_t /*index*/, const std::exception_ptr& cause) noexcept override { error = cause; }

  std::exception_ptr error;

 private:
  const DecodeJob& job_;
};

class GpuBackend final : public Backend {
 public:
  GpuBackend(std::shared_ptr<Device> device, uint64_t flight_size)
      : device_(std::move(device)), flight_size_(flight_size) {}

  std::string describe() const override {
    return text(device_->platform(), " (", device_->model(), ")");
  }

  void decode(const DecodeJob& job) override {
    BatchOfOne batch(job);
    submit(batch);
    wait();
    if (batch.error) std::rethrow_exception(batch.error);
  }

  void submit(DecodeBatch& batch) override {
    const Room room = room_for(batch);
    Planner planner(batch, *device_, room);
    turn_ = 0;
    try {
      while (!planner.done()) {
        if (const auto index = planner.take_lone_job()) {
          const bool huge = estimate(batch, *index) > room.flight;
          if (huge) make_way();
          next_flight().start_alone(batch, *index, room.flight);
          if (!planner.done()) make_way();
        } else {
          planner.plan_flight();  // While the flight whose turn it is may still be under way.
          Flight& flight = next_flight();
          flight.start(batch, planner.take_flight());
        }
      }
      for (std::optional<Flight>& flight : flights_) {
        if (batch.on_device && flight && flight->is_active())
          flight->runner().queue().precede(batch.stream);
      }
    } catch (...) {
      planner.abandon(std::current_exception());
      wait();
      throw;
    }
  }

  void wait() override {
    for (size_t i = 0; i < kFlights; ++i) {
      if (std::optional<Flight>& flight = flights_[(turn_ + i) % kFlights]) flight->finish();
    }
  }

  std::shared_ptr<uint8_t> allocate_on_device(uint64_t size) override {
    return device_->allocate(Space::device, size);
  }

  void encode_file(EncodeTask& task, Sink& out) override { encoder_.encode_file(task, out); }
  void encode_batch(EncodeTasks& tasks) override { encoder_.encode_batch(tasks); }
  void recode(const RecodeJob& job) override { encoder_.recode(job); }
  void transform(const WaveletJob& job) override {
    transform_plane(job, encoder_.first_line().runner);
  }

 private:
  Room room_for(const DecodeBatch& batch) const {
    // One share is left for the host's tables, and for estimates that fall short.
    const uint64_t memory = std::min(batch.budget.remaining(), device_->memory_size() / 2);
    const uint64_t most = std::min(flight_size_, memory / (kFlights + 1));
    uint64_t total = 0;
    uint64_t largest = 0;
    for (size_t i = 0; i < batch.size(); ++i) {
      total = saturating_add(total, estimate(batch, i));
      largest = std::max(largest, estimate(batch, i));
    }
    // Smaller flights overlap sooner, but each has its launches, and its threads to wake.
    const uint64_t bytes =
        std::min(most, std::max(saturating_add(total / kFlights, largest), flight_size_ / 2));
    // Blocks are sorted within a window, so it needs some hundreds for its groups to be alike.
    return {bytes, std::min(total, kFlights * bytes), flight_size_ / 128 + 1};
  }

  /// A job that takes more than its share has the memory to itself.
  void make_way() {
    wait();
    for (std::optional<Flight>& flight : std::span(flights_).subspan(1)) {
      if (flight) flight->runner().release();
    }
    turn_ = 0;
  }

  Flight& next_flight() {
    std::optional<Flight>& slot = flights_[turn_++ % kFlights];
    Flight& flight = slot ? *slot : slot.emplace(device_);
    flight.finish();
    return flight;
  }

  std::shared_ptr<Device> device_;
  uint64_t flight_size_;
  std::array<std::optional<Flight>, kFlights> flights_;
  size_t turn_ = 0;
  GpuEncoder encoder_{device_, flight_size_};
};

}  // namespace

std::unique_ptr<Backend> make_backend(std::shared_ptr<Device> device, uint64_t flight_size) {
  return std::make_unique<GpuBackend>(std::move(device), flight_size);
}

}  // namespace wavelane::gpu
