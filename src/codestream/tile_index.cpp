// Sorts tile-parts by tile, and each tile's by number.
#include "codestream/tile_index.hpp"

#include <algorithm>
#include <bitset>

namespace wavelane {

TileIndex::TileIndex(std::vector<TilePart> parts, const PartChain& chain)
    : parts_(std::move(parts)), damage_(chain.damage()), has_eoc_(chain.has_eoc()) {
  warnings_.add(chain.warnings());
  sort_by_tile(parts_);
  for (auto first = parts_.begin(); first != parts_.end();) {
    const auto last =
        std::ranges::upper_bound(first, parts_.end(), first->tile, {}, &TilePart::tile);
    order_parts({first, last});
    first = last;
  }
}

void sort_by_tile(std::vector<TilePart>& parts) {
  if (!std::ranges::is_sorted(parts, {}, &TilePart::tile)) {
    std::ranges::stable_sort(parts, {}, &TilePart::tile);
  }
}

std::span<const TilePart> parts_of(std::span<const TilePart> sorted, uint32_t tile) {
  return {std::ranges::lower_bound(sorted, tile, {}, &TilePart::tile),
          std::ranges::upper_bound(sorted, tile, {}, &TilePart::tile)};
}

// Parts are used in the order of their numbers if those are 0 to n - 1, else as they come. But a
// gap in rising numbers, in a tile that declares more parts than it has, is a missing part.
void TileIndex::order_parts(std::span<TilePart> parts) {
  std::bitset<256> seen;
  bool in_order = true;
  bool rising = true;
  for (size_t i = 0; i < parts.size(); ++i) {
    const TilePart& part = parts[i];
    const uint64_t offset = part.start();
    if (part.number < parts.size()) seen.set(part.number);
    rising &= i == 0 || part.number > parts[i - 1].number;
    if (part.number != i) {
      in_order = false;
      warnings_.add(offset, "a tile-part's number (TPsot) is wrong or out of order");
    }
    if (part.declared_count != 0 && part.declared_count != parts.size()) {
      warnings_.add(offset, kWrongPartCount);
    }
  }
  if (!in_order && seen.count() == parts.size()) {
    std::sort(parts.begin(), parts.end(),
              [](const TilePart& a, const TilePart& b) { return a.number < b.number; });
  }
  const auto declares_more = [&](const TilePart& part) {
    return part.declared_count > parts.size();
  };
  if (rising && std::any_of(parts.begin(), parts.end(), declares_more)) {
    for (size_t i = 0; i < parts.size(); ++i) parts[i].lost = parts[i].number != i;
  }
}

}  // namespace wavelane
