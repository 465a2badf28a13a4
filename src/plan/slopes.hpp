// What coding passes are worth: the slopes of each block's convex hull of gain against bytes.
#pragma once

#include <bit>
#include <span>
#include <vector>

#include "packets/packet_coder.hpp"

namespace wavelane {

/// The sum from the last pass, since under an ROI shift the first ones dwarf the rest.
double gain_of(const CodedBlock& block, int first_pass, int end_pass);

/// The gain for each byte of some passes, with an allowance for their headers; 0 if they gain none.
float slope_of(const PacketCoder::Slot& slot, int first_pass, int end_pass);

class Slopes {
 public:
  /// Slopes fall into grades by the bits of a float, 32 to an octave.
  static constexpr int kGradeShift = 18;
  static constexpr int kGrades = 1 << (31 - kGradeShift);

  static int grade_of(float slope) { return int(std::bit_cast<uint32_t>(slope) >> kGradeShift); }

  /// The sums of the passes of a grade.
  struct Grade {
    uint64_t bytes = 0;
    uint64_t steps = 0;  ///< Runs of passes from one point of a hull to the next.
    double gain = 0;

    Grade operator+(const Grade& other) const {
      return {bytes + other.bytes, steps + other.steps, gain + other.gain};
    }
  };

  Slopes(const PacketCoder& coder, int threads, Budget& budget);

  /// For each pass of a block, the slope of its step. They fall from a step to the next.
  std::span<const float> of(uint32_t slot) const {
    return {slopes_.data() + firsts_[slot], slopes_.data() + firsts_[slot + 1]};
  }
  const Grade& grade(int index) const { return grades_[index]; }
  float best() const { return best_; }

 private:
  Charge charge_;
  std::vector<size_t> firsts_;
  std::vector<float> slopes_;
  std::vector<Grade> grades_;
  float best_ = 0;
};

}  // namespace wavelane
