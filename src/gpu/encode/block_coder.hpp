// Codes blocks of coefficients that are on a device, and leaves their bytes there.
#pragma once

#include "gpu/encode/shares.hpp"
#include "gpu/encode/station.hpp"
#include "packets/coded_image.hpp"
#include "wavelane/encode_options.hpp"

namespace wavelane::gpu {

class BlockCoder {
 public:
  struct Work {
    Shares<BandItem> bands;
    uint64_t samples = 0;
    uint8_t styles = 0;    ///< Every flag that some band has. All have one coder.
    bool refines = false;  ///< Some block stops short of a cleanup pass.
  };

  /// The bytes stay in `kWork`, which the station then keeps. The passes last until its next run.
  void code(const Work& work, Station& station);

  /// Throws if the block was too deep. Threads may ask for different blocks at once.
  CodedBlock block(uint32_t index, const BandItem& band) const;
  SymbolCounts symbols(uint32_t first, uint32_t end, uint64_t samples) const;
  /// The device's addresses that blocks point to.
  std::span<const uint8_t> heap() const { return heap_; }

 private:
  Desk attempt(const Work& work, uint64_t chunks, uint64_t passes, Station& station);

  /// What the heaps have had to hold, so that later work is not coded twice.
  uint64_t most_chunks_ = 0;
  uint64_t most_passes_ = 0;

  std::span<const uint8_t> heap_;
  const BlockResult* results_ = nullptr;
  CodedPass* passes_ = nullptr;
};

}  // namespace wavelane::gpu
