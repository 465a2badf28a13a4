// Counts the runs of a block into its image's survey: a group for each block, a lane for each run.
#pragma once

#include "coding/survey_rules.hpp"
#include "gpu/kernels/encode/block.hpp"

namespace wavelane::gpu {

struct SurveyKernel {
  static constexpr bool kLanesCommunicate = false;
  struct Shared {};

  WL_KERNEL_FN static void run(WL_THREAD const Launch& launch, Thread thread,
                               WL_GROUP Shared& /*shared*/) {
    const BlockReader block(launch, thread.group);
    WL_DEVICE uint32_t* counts = launch.at<uint32_t>(kInput, block.band.survey);
    const int across = (block.width + kSurveyRun - 1) / kSurveyRun;
    const int down = (block.height + kSurveyRowStep - 1) / kSurveyRowStep;
    for (int run = thread.lane; run < across * down; run += kGroupSize) {
      const int x = run % across * kSurveyRun;
      const int y = run / across * kSurveyRowStep;
      int64_t sum = 0;
      WL_UNROLL
      for (int i = 0; i < kSurveyRun; i += 4) {
        int32_t samples[4];
        block.read_across<1>(x + i, y, samples);
        WL_UNROLL
        for (const int32_t sample : samples) sum += magnitude_of(sample);
      }
      const int length = smaller(block.width - x, int{kSurveyRun});
      add_atomically(counts + survey_bin(sum, length, block.band.weight),
                     uint32_t(length * smaller(block.height - y, int{kSurveyRowStep})));
    }
  }
};

}  // namespace wavelane::gpu
