// What the headers of a file say.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "wavelane/error.hpp"

namespace wavelane {

enum class Format { codestream, jp2, jph, jpx };
enum class ColorSpace { unknown, gray, rgb, ycc, cmyk, lab };
enum class Progression { lrcp, rlcp, rpcl, pcrl, cprl };
enum class BlockCoder { classic, ht, mixed };

WAVELANE_API std::string_view name(Format format);
WAVELANE_API std::string_view name(ColorSpace space);
WAVELANE_API std::string_view name(Progression order);
WAVELANE_API std::string_view name(BlockCoder coder);

/// A rectangle: its top left corner and its size.
struct Region {
  uint32_t x = 0;
  uint32_t y = 0;
  uint32_t width = 0;
  uint32_t height = 0;
};

/// One codestream component at full resolution.
struct ComponentInfo {
  uint32_t width = 0;
  uint32_t height = 0;
  int precision = 0;  ///< Bits in a sample, sign included.
  bool is_signed = false;
  uint32_t step_x = 1;  ///< Distance between samples on the reference grid.
  uint32_t step_y = 1;
};

/// The main header's defaults. Tiles and components may override them.
struct CodingInfo {
  BlockCoder coder = BlockCoder::classic;
  bool reversible = false;       ///< The 5/3 wavelet, not the 9/7.
  bool color_transform = false;  ///< RCT or ICT on the first three components; decoding undoes it.
  int levels = 0;                ///< The fewest of any component: the most that `reduce` may be.
  int layers = 0;
  Progression progression = Progression::lrcp;
  uint32_t block_width = 0;
  uint32_t block_height = 0;
  uint8_t block_style = 0;  ///< The flags of T.800 table A.19.
  uint16_t profile = 0;     ///< Rsiz.
};

/// Maps CIELab samples to L*, a* and b*: `(sample - offset) * range / (2^precision - 1)`.
struct LabRanges {
  std::array<uint32_t, 3> range{};
  std::array<uint32_t, 3> offset{};
  uint32_t illuminant = 0;  ///< As in T.801 table M.29; the letters "D50" by default.
};

/// Reference grid points in a metre.
struct Density {
  double x = 0;
  double y = 0;
};

struct UuidBox {
  std::array<uint8_t, 16> id{};
  std::vector<uint8_t> data;
};

struct Info {
  Format format = Format::codestream;
  uint32_t width =
      0;  ///< Pixels at full resolution. Less than `grid` if every component skips points.
  uint32_t height = 0;
  Region grid;  ///< The image area on the reference grid.
  uint32_t tile_width = 0;
  uint32_t tile_height = 0;
  uint32_t tiles_across = 0;
  uint32_t tiles_down = 0;
  std::vector<ComponentInfo> components;
  CodingInfo coding;

  ColorSpace color_space = ColorSpace::unknown;  ///< As the file declares it.
  std::optional<uint32_t> enumerated_color_space;
  std::vector<uint8_t> icc_profile;
  uint32_t palette_entries = 0;
  std::optional<Density> capture_density;
  std::optional<Density> display_density;
  std::vector<std::string> xml;  ///< XML boxes, byte for byte.
  std::vector<UuidBox> uuids;
  std::vector<std::string> comments;  ///< Text comments, as stored: ISO 8859-15 by the standard.

  std::vector<Warning> warnings;  ///< Leniencies in the boxes and the main header.
};

}  // namespace wavelane
