// Decodes components straight into the output where it can, and otherwise renders from planes.
#include "cpu/cpu_backend.hpp"

#include "base/thread_pool.hpp"
#include "cpu/analysis.hpp"
#include "cpu/channel_groups.hpp"
#include "cpu/kernels.hpp"
#include "cpu/recode_blocks.hpp"
#include "cpu/scheduler.hpp"
#include "cpu/surveyor.hpp"

namespace wavelane {
namespace {

// Waking a thread takes about as long as the fastest coder takes for this many samples.
constexpr uint64_t kSamplesPerThread = 1 << 15;
constexpr Partition kRenderParts{11, 5};

int useful_threads(uint64_t samples, int threads) {
  return int(std::clamp<uint64_t>(samples / kSamplesPerThread, 1, threads));
}

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(Isa isa) : isa_(isa) {}

  std::string describe() const override { return text("the CPU (", name(isa_), ")"); }
  bool streams() const override { return true; }

  void decode(const DecodeJob& job) override {
    const Plan& plan = job.plan;
    const int threads = useful_threads(plan.sample_count(), job.threads);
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

  void encode(const EncodeJob& job) override {
    job.image.stores.clear();
    analyse(job, isa_, threads_for(job), BlockUse::coding,
            [&] { return make_encoder(job.image, job.pool, job.budget); });
  }

  void survey(const EncodeJob& job, Survey& out) override {
    std::deque<Survey> parts;
    analyse(job, isa_, threads_for(job), BlockUse::survey,
            [&] { return kSurveyors[size_t(isa_)](parts.emplace_back()); });
    out = {};
    for (const Survey& part : parts) {
      for (size_t bin = 0; bin < out.counts.size(); ++bin) out.counts[bin] += part.counts[bin];
    }
  }

  void recode(const RecodeJob& job) override {
    recode_blocks(job, isa_, useful_threads(job.samples, job.threads),
                  [&] { return make_encoder(job.image, job.pool, job.budget); });
  }

 private:
  std::unique_ptr<BlockEncoder> make_encoder(CodedImage& image, BufferPool& pool,
                                             Budget& budget) const {
    const bool ht = (image.tiles[0].layout.components[0].coding->style & kHt) != 0;
    const PerIsa<EncoderMaker>& makers = ht ? kHtEncoders : kClassicEncoders;
    return makers[size_t(isa_)](image.stores.emplace_back(pool, budget), pool, budget);
  }

  static int threads_for(const EncodeJob& job) {
    return useful_threads(job.sample_count(), job.threads);
  }

  Isa isa_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(Isa isa) { return std::make_unique<CpuBackend>(isa); }

}  // namespace wavelane
