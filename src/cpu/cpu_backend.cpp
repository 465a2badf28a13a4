// Decodes components straight into the output where it can, and otherwise renders from planes.
#include "cpu/cpu_backend.hpp"

#include "base/thread_pool.hpp"
#include "cpu/kernels.hpp"
#include "cpu/scheduler.hpp"

namespace wavelane {
namespace {

// Waking a thread takes about as long as the fastest coder takes for this many samples.
constexpr uint64_t kSamplesPerThread = 1 << 15;
constexpr Partition kRenderParts{11, 5};

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(Isa isa) : isa_(isa) {}

  std::string describe() const override { return text("the CPU (", name(isa_), ")"); }

  void decode(const DecodeJob& job) override {
    const Plan& plan = job.plan;
    const int threads =
        int(std::clamp<uint64_t>(plan.sample_count() / kSamplesPerThread, 1, job.threads));
    if (plan.is_direct())
      return decode_components(job, plan.component_planes(job.out), isa_, threads);

    const Shape shape = plan.component_shape(job.size);
    const Buffer samples = job.pool.take(packed_size(shape), job.budget);
    std::vector<Plane> planes = packed_view(shape, Layout::planar, samples.data()).planes;
    for (Plane& plane : planes) {
      if (plane.width == 0) plane.data = nullptr;
    }
    decode_components(job, planes, isa_, threads);

    const Rect parts = kRenderParts.cells(plan.picture);
    parallel_for(threads, parts.area(), [&](size_t index) {
      const auto across = size_t(parts.width());
      const Rect part =
          kRenderParts.cell(parts.x0 + int64_t(index % across), parts.y0 + int64_t(index / across));
      Scratch scratch(job.pool, job.budget);
      job.profile.time("render", [&] {
        kRenderKernels[size_t(isa_)](plan, planes, part & plan.picture, job.out, scratch);
      });
    });
  }

 private:
  Isa isa_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(Isa isa) { return std::make_unique<CpuBackend>(isa); }

}  // namespace wavelane
