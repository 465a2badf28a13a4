// The byte layout of each box.
#include "writer/boxes.hpp"

#include <algorithm>

namespace wavelane::writer {

Bytes box(std::string_view type, const Bytes& content) {
  return join({u32(8 + content.size()), text(type), content});
}

Bytes long_box_header(std::string_view type, uint64_t content_size) {
  return join({u32(1), text(type), big_endian(16 + content_size, 8)});
}

Bytes file_start(std::string_view brand) {
  return join(
      {box("jP  ", u32(0x0D0A870A)), box("ftyp", join({text(brand), u32(0), text(brand)}))});
}

Bytes image_header(const Settings& settings) {
  Bytes depths;
  for (const Component& component : settings.components) depths.push_back(component.depth_byte());
  const bool alike = depths == Bytes(depths.size(), depths[0]);
  const Bytes header =
      box("ihdr", join({u32(settings.area.height()), u32(settings.area.width()), u16(depths.size()),
                        u8(alike ? depths[0] : 0xFF), u8(7), u16(0)}));
  return alike ? header : join({header, box("bpcc", depths)});
}

Bytes color_box(Space space, const Bytes& parameters) {
  return box("colr", join({u8(1), u16(0), u32(int(space)), parameters}));
}

Bytes icc_box(const Bytes& profile) { return box("colr", join({u8(2), u16(0), profile})); }

Bytes palette_box(const std::vector<PaletteColumn>& columns) {
  const size_t entries = columns[0].entries.size();
  Bytes content = join({u16(entries), u8(columns.size())});
  for (const PaletteColumn& column : columns) content.push_back(column.depth.depth_byte());
  for (size_t entry = 0; entry < entries; ++entry) {
    for (const PaletteColumn& column : columns) {
      const int bits = column.depth.precision;
      const uint64_t value = column.entries[entry] & ((uint64_t{1} << bits) - 1);
      append(content, big_endian(value, divide_up(bits, 8)));
    }
  }
  return box("pclr", content);
}

Bytes mapping_box(const std::vector<Mapping>& channels) {
  Bytes content;
  for (const auto [component, column] : channels) {
    append(content, join({u16(component), u8(column >= 0), u8(std::max(column, 0))}));
  }
  return box("cmap", content);
}

Bytes definition_box(const std::vector<Definition>& channels) {
  Bytes content = u16(channels.size());
  for (const auto& [channel, type, association] : channels) {
    append(content, join({u16(channel), u16(type), u16(association)}));
  }
  return box("cdef", content);
}

Bytes density_box(std::string_view type, int x, int y, int exponent) {
  return box(type, join({u16(y), u16(1), u16(x), u16(1), u8(exponent), u8(exponent)}));
}

Bytes boxed(const Settings& settings, const Bytes& description, const Bytes& codestream,
            std::string_view brand) {
  return join({file_start(brand), box("jp2h", join({image_header(settings), description})),
               box("jp2c", codestream)});
}

}  // namespace wavelane::writer
