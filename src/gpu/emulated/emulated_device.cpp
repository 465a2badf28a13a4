// Lanes that communicate are fibers, which take turns at each group operation.
#include "gpu/emulated/emulated_device.hpp"

#ifdef __APPLE__
#define _XOPEN_SOURCE 700  // NOLINT(bugprone-reserved-identifier): asks for ucontext.h.
#endif
#include <ucontext.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <vector>

#include "base/profile.hpp"
#include "gpu/kernels/all.hpp"

namespace wavelane::gpu {
namespace {

// What new device and group memory holds, so that a kernel that counts on zeros fails.
constexpr int kJunk = 0xA5;

class FiberGroup {
 public:
  void run(const std::function<void(int)>& lane_body) {
    body_ = &lane_body;
    current = this;
    turns_.fill(0);
    for (int lane = 0; lane < kGroupSize; ++lane) prepare(lane);
    swapcontext(&contexts_[kGroupSize], &contexts_[0]);
  }

  // Lanes run in order, so when one resumes, all have made this exchange, and none is two ahead.
  const uint64_t* exchange(int lane, uint64_t value) {
    uint64_t* values = values_[turns_[lane]++ % 2];
    values[lane] = value;
    swapcontext(&contexts_[lane], &contexts_[(lane + 1) % kGroupSize]);
    return values;
  }

  static inline thread_local FiberGroup* current = nullptr;

 private:
  static constexpr size_t kStackSize = 64 << 10;

  static void enter(int lane) {
    (*current->body_)(lane);
    if (current->turns_[lane] != current->turns_[0]) std::abort();  // A lane missed an operation.
  }

  void prepare(int lane) {
    ucontext_t& context = contexts_[lane];
    getcontext(&context);
    context.uc_stack.ss_sp = &stacks_[lane * kStackSize];
    context.uc_stack.ss_size = kStackSize;
    context.uc_link = &contexts_[lane + 1];
    makecontext(&context, reinterpret_cast<void (*)()>(enter), 1, lane);
  }

  const std::function<void(int)>* body_ = nullptr;
  std::array<ucontext_t, kGroupSize + 1> contexts_{};  ///< The last is the caller's.
  std::vector<char> stacks_ = std::vector<char>(kGroupSize * kStackSize);
  std::array<uint64_t, kGroupSize> turns_{};
  uint64_t values_[2][kGroupSize] = {};
};

class EmulatedDevice final : public Device {
 public:
  std::string platform() const override { return "emulated"; }
  std::string model() const override { return "the GPU kernels on the CPU"; }
  uint32_t group_capacity() const override { return 4; }  // Small, so that blocks share groups.

  Allocation allocate(Memory /*memory*/, size_t size) override {
    Allocation data(new uint8_t[size], std::default_delete<uint8_t[]>());
    std::memset(data.get(), kJunk, size);
    return data;
  }

  void clear(void* data, size_t size) override { std::memset(data, 0, size); }

  void copy(const Copy& copy) override {
    for (size_t row = 0; row < copy.rows; ++row) {
      std::memcpy(static_cast<char*>(copy.to) + row * copy.to_stride,
                  static_cast<const char*>(copy.from) + row * copy.from_stride, copy.row_size);
    }
  }

  void launch(KernelId kernel, uint32_t groups, const Launch& launch) override {
    std::apply(
        [&]<class... Kernels>(Kernels...) {
          (this->*std::array{&EmulatedDevice::run<Kernels>...}[size_t(kernel)])(groups, launch);
        },
        AllKernels());
  }

  void timestamp(size_t slot) override {
    times_.resize(std::max(times_.size(), slot + 1));
    times_[slot] = watch_.seconds();
  }

  void wait() override {}

  double seconds_between(size_t first_slot, size_t second_slot) override {
    return times_[second_slot] - times_[first_slot];
  }

 private:
  template <class Kernel>
  void run(uint32_t groups, const Launch& launch) {
    for (uint32_t group = 0; group < groups; ++group) {
      typename Kernel::Shared shared;
      std::memset(&shared, kJunk, sizeof shared);
      const auto body = [&](int lane) { Kernel::run(launch, {group, lane}, shared); };
      if constexpr (Kernel::kLanesCommunicate) {
        fibers_.run(body);
      } else {
        for (int lane = 0; lane < kGroupSize; ++lane) body(lane);
      }
    }
  }

  FiberGroup fibers_;
  Stopwatch watch_;
  std::vector<double> times_;
};

}  // namespace

const uint64_t* exchange(int lane, uint64_t value) {
  return FiberGroup::current->exchange(lane, value);
}

std::unique_ptr<Device> make_emulated_device() { return std::make_unique<EmulatedDevice>(); }

}  // namespace wavelane::gpu
