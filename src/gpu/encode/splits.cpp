// Gives the items of analysis their groups.
#include "gpu/encode/splits.hpp"

namespace wavelane::gpu {
namespace {

// The kernels count positions, and the bytes of a row, in 32 bits.
void check_size(int64_t width, int64_t height) {
  if (std::max(width, height) > 1 << 29)
    fail(ErrorKind::limit, "a tile is over the GPU's limit of 2^29 samples a side");
}

}  // namespace

void Splits::add(int level, KernelId kernel, SplitItem item, Charge& charge) {
  const Box& box = item.box;
  check_size(box.x1 - box.x0, box.y1 - box.y0);
  // Tall strips waste the least on their edges, but a small level would wait for its few groups.
  const int64_t pairs = ceil_div(box.y1, 2) - box.y0 / 2;
  item.group_pairs = uint8_t(std::clamp<int64_t>(pairs / 32, 4, 32));
  // The groups of an RGB picture's first component make all three.
  const bool follows =
      item.component > 0 && kernel >= KernelId::split_rgb8 && kernel <= KernelId::split_rgb16_float;
  List& list = lists_[{level, kernel}];
  list.share.add(item,
                 ceil_div(ceil_div(box.x1, kLaneColumns) - box.x0 / kLaneColumns, kLevelGroupLanes),
                 follows ? 0 : ceil_div(pairs, item.group_pairs), charge);
  list.bytes_moved +=
      uint64_t{box.x1 - box.x0} * (box.y1 - box.y0) * (item.sources[0].size + sizeof(float));
}

void SplitLaunches::add(const Splits& splits, const Origins& origins) {
  for (const auto& [key, own] : splits.lists_) {
    List& list = lists_[key];
    list.shares.add(own.share, origins);
    list.bytes_moved += own.bytes_moved;
  }
}

int SplitLaunches::record(Recording& recording) const {
  for (const auto& [key, list] : lists_)
    list.shares.launch(recording, {key.first, "analysis", key.second, 0, list.bytes_moved});
  return lists_.empty() ? 0 : lists_.rbegin()->first.first + 1;
}

SplitTarget add_target(const Rect& area, BufferId buffer, Extent& extent) {
  check_size(area.width(), area.height());
  const int64_t unit = area.width() >= 32 ? 8 : 4;
  const int64_t margin = area.x0 % unit;
  const auto row_size = uint32_t(round_up(margin + area.width(), unit) * sizeof(float));
  const uint64_t offset = extent.add(saturating_mul(row_size, area.height()));
  return {offset + margin * sizeof(float), row_size, 1, buffer};
}

}  // namespace wavelane::gpu
