// Takes a job's tiles window by window, and at the end brings the picture back.
#include "gpu/gpu_backend.hpp"

#include "gpu/runner.hpp"
#include "gpu/window.hpp"

namespace wavelane::gpu {
namespace {

class GpuBackend final : public Backend {
 public:
  GpuBackend(std::unique_ptr<Device> device, uint64_t window_size)
      : runner_(std::move(device)), window_size_(window_size) {}

  std::string describe() const override {
    return text(runner_.device().platform(), " (", runner_.device().model(), ")");
  }

  void decode(const DecodeJob& job) override {
    const Output output(job);
    const Charge charge(job.budget, output.size());
    const uint8_t* picture = runner_.ensure(kOutput, output.size());
    // A window's blocks need about as much again for their state.
    const uint64_t window_size = std::min(window_size_, job.budget.remaining() / 4);
    for (bool more = true; more;) {
      Window window(output, job.budget);
      ByteRange flags;
      job.profile.time("packets", [&] {
        do {
          std::shared_ptr<TilePlan> tile = job.tiles.next();
          more = tile != nullptr;
          more ? window.add_tile(std::move(tile)) : window.add_rendering();
        } while (more && window.size() < window_size);
        flags = window.seal(runner_.device().group_capacity());
      });
      window.report_damage(
          runner_.run(window.recording(), flags, job.threads, job.budget, job.profile), job.tiles);
    }
    Timeline timeline(runner_.device(), job.profile);
    output.download(runner_.device(), picture);
    timeline.end_stage("download");
    timeline.finish();
  }

 private:
  Runner runner_;
  uint64_t window_size_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(std::unique_ptr<Device> device, uint64_t window_size) {
  return std::make_unique<GpuBackend>(std::move(device), window_size);
}

}  // namespace wavelane::gpu
