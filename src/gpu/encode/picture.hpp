// An image on its way through a device: where its coefficients lie, and the items that read them.
#pragma once

#include "gpu/encode/block_coder.hpp"
#include "gpu/encode/pixels.hpp"
#include "gpu/encode/splits.hpp"
#include "plan/encode_task.hpp"

namespace wavelane::gpu {

class DevicePicture {
 public:
  /// Throws if its samples are too deep for the kernels.
  DevicePicture(EncodeTask& encode_task, bool on_device, const Device& device);

  /// Takes room in a recording's buffers, of which that in `kBands` is then kept.
  void place(Recording& recording);
  const Origins& origins() const { return origins_; }
  const Splits& splits() const { return splits_; }

  /// For what the task needs now.
  const Share<BandItem>& bands() const { return bands_; }
  void list_bands();

  /// Fills the task's image with the blocks from `first` on.
  void take_blocks(const BlockCoder& coder, uint32_t first);

  EncodeTask& task;
  InputPixels pixels;

 private:
  void add_component(const TileLayout& layout, uint32_t index, bool color_transform);
  KernelId aim_at_pixels(SplitItem& item, const TileLayout& layout, uint32_t index,
                         bool color_transform) const;

  Charge charge_;
  std::array<Extent, kOwnBuffers> extents_;
  Origins origins_;
  Splits splits_;
  std::vector<SplitTarget> places_;  ///< For each band of each tile.
  Share<BandItem> bands_;
};

}  // namespace wavelane::gpu
