// Counts the runs of blocks into a survey.
#include "cpu/surveyor.hpp"

#include "cpu/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/surveyor.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/ops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavelane::HWY_NAMESPACE {
namespace {

template <class T>
int64_t sum_magnitudes(const T* run, int length) {
  int64_t sum = 0;
  for (int x = 0; x < length; ++x) sum += std::abs(int64_t{run[x]});
  return sum;
}

template <class T>
WL_INLINE int64_t sum_whole_run(const T* run) {
  if constexpr (sizeof(T) == 2 || sizeof(T) == 4) {
    using Wide = hwy::MakeWide<T>;
    const hn::CappedTag<Wide, kSurveyRun> d;
    const hn::Rebind<T, decltype(d)> in;
    auto sums = hn::Zero(d);
#pragma GCC unroll 8
    for (size_t x = 0; x < kSurveyRun; x += hn::Lanes(d)) {
      sums += hn::PromoteTo(d, hn::Abs(hn::LoadU(in, run + x)));
    }
    return hn::GetLane(hn::SumOfLanes(d, sums));
  } else {
    return sum_magnitudes(run, kSurveyRun);
  }
}

template <class T>
void count_block(const BlockInput& block, Survey& survey) {
  const float scale = Survey::scale_of(block.weight, block.fraction_bits);
  for (int y = 0; y < block.height; y += kSurveyRowStep) {
    const T* row = reinterpret_cast<const T*>(block.samples) + size_t(y) * block.stride;
    const int rows = std::min(kSurveyRowStep, block.height - y);
    const auto count = [&](int64_t sum, int length) {
      survey.counts[survey_bin(sum, length, scale)] += length * rows;
    };
    int x = 0;
    for (; x + kSurveyRun <= block.width; x += kSurveyRun) {
      count(sum_whole_run(row + x), kSurveyRun);
    }
    if (x < block.width) count(sum_magnitudes(row + x, block.width - x), block.width - x);
  }
}

class Surveyor final : public BlockEncoder {
 public:
  explicit Surveyor(Survey& survey) : survey_(survey) {}

  void encode(std::span<const BlockInput> blocks) override {
    for (const BlockInput& block : blocks) {
      switch (block.size) {
        case 2: count_block<int16_t>(block, survey_); break;
        case 4: count_block<int32_t>(block, survey_); break;
        default: count_block<int64_t>(block, survey_);
      }
    }
  }

 private:
  Survey& survey_;
};

std::unique_ptr<BlockEncoder> make_surveyor(Survey& survey) {
  return std::make_unique<Surveyor>(survey);
}

}  // namespace
}  // namespace wavelane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavelane {
const PerIsa<SurveyorMaker> kSurveyors = WAVELANE_PER_ISA(make_surveyor);
}  // namespace wavelane
#endif
