// What a `Decoder` or an `Encoder` keeps from one call to the next: memory and devices.
#pragma once

#include <map>
#include <memory>

#include "plan/backend.hpp"

namespace wavelane {

class Workspace {
 public:
  /// Devices are opened on first use, so a caller that names no GPU touches none.
  Backend& backend(Device device, int index = 0);

  BufferPool pool;

 private:
  std::unique_ptr<Backend> cpu_;
  std::map<int, std::unique_ptr<Backend>> cuda_;  ///< By index.
};

/// Completes a report's account of where its job ran, and why.
template <class AnyReport>
void note_device(Device asked, AnyReport& report) {
  const bool named = asked != Device::automatic;
  report.device = named ? asked : Device::cpu;
  // Starting CUDA takes longer than the CPU takes for any but a huge picture.
  report.device_note += named ? ", as asked" : ", which needs no start-up";
}

}  // namespace wavelane
