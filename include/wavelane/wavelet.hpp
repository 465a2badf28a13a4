// The wavelet transforms of JPEG 2000 on their own, on a plane in host or device memory.
//
//   const auto levels = wavelane::WaveletTransform().forward(samples, coefficients, {.levels = 3});
#pragma once

#include <memory>
#include <vector>

#include "wavelane/batch.hpp"
#include "wavelane/encode_options.hpp"

namespace wavelane {

struct WaveletOptions {
  /// 5/3 takes planes of `i32`, whose samples must be within ±2^26. 9/7 takes planes of `f32`.
  Wavelet wavelet = Wavelet::reversible;
  int levels = 5;  ///< 1 to 32.
  /// Of the first sample on the grid. Those at even positions give the low bands.
  Point offset;
  Memory memory = Memory::host;  ///< Where both planes are. Device memory makes `automatic` a GPU.
  /// For device memory: the `cudaStream_t` whose commands so far come first; null for the default.
  void* stream = nullptr;
  int threads = 0;  ///< The most threads at work, the caller's included; 0 for all cores.
  Device device = Device::automatic;
  int device_index = 0;
  Limits limits;
};

/// Where one level's bands lie in the plane of coefficients. The next level takes the place of
/// `ll`.
struct WaveletLevel {
  Region ll;
  Region hl;  ///< High-pass across, to the right of `ll`.
  Region lh;
  Region hh;
};

/// Keeps working memory and devices from one call to the next. One call at a time.
///
/// The two planes have one size, do not overlap, and have rows with no gaps that run downwards.
/// Coefficients are scaled as in T.800 annex F, and are the same on every device. Each call returns
/// the levels from the finest on, once its output is complete.
class WAVELANE_API WaveletTransform {
 public:
  WaveletTransform();
  WaveletTransform(WaveletTransform&&) noexcept;
  WaveletTransform& operator=(WaveletTransform&&) noexcept;
  ~WaveletTransform();

  std::vector<WaveletLevel> forward(const Plane& samples, const Plane& coefficients,
                                    const WaveletOptions& options = {});
  std::vector<WaveletLevel> inverse(const Plane& coefficients, const Plane& samples,
                                    const WaveletOptions& options = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace wavelane
