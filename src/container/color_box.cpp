// Matches a shape's colour space and ICC profile to the methods of the colr box.
#include "container/color_box.hpp"

#include <algorithm>

#include "container/boxes.hpp"
#include "container/channels.hpp"

namespace wavelane {
namespace {

struct IccKind {
  ColorSpace space = ColorSpace::unknown;
  bool restricted = false;  ///< Curves and a matrix, for input or display: all that JP2 allows.
};

// ICC.1 7.2 and 7.3.
IccKind read_profile(ByteReader header) {
  IccKind profile{profile_space(header)};
  header.bytes(12);
  const uint32_t device = header.u32();
  header.u32();
  const uint32_t connection = header.u32();
  header.bytes(104);
  std::vector<uint32_t> tags;
  for (uint32_t left = header.u32(); left > 0; --left) {
    tags.push_back(header.u32());
    header.bytes(8);
  }
  const auto has = [&](auto... names) {
    return (... && (std::ranges::find(tags, four_cc(names)) != tags.end()));
  };
  const bool has_curves =
      profile.space == ColorSpace::gray
          ? has("kTRC")
          : profile.space == ColorSpace::rgb && has("rTRC", "gTRC", "bTRC", "rXYZ", "gXYZ", "bXYZ");
  profile.restricted = has_curves && !has("A2B0") && connection == four_cc("XYZ ") &&
                       (device == four_cc("scnr") || device == four_cc("mntr"));
  return profile;
}

std::optional<IccKind> usable_profile(const Shape& shape, size_t leading, Warnings& warnings) {
  if (shape.icc_profile.empty()) return std::nullopt;
  try {
    const IccKind profile = read_profile(ByteReader(shape.icc_profile, 0, "ICC profile"));
    if (shape.color_space == ColorSpace::unknown ? color_count(profile.space) <= leading
                                                 : profile.space == shape.color_space) {
      return profile;
    }
    warnings.add(0, text("the ICC profile is left out: it is for ", name(profile.space),
                         " samples, and these are ", name(shape.color_space)));
  } catch (const Error&) {
    warnings.add(0, "the ICC profile is left out: it is malformed");
  }
  return std::nullopt;
}

EnumeratedSpace code_of(ColorSpace space) {
  switch (space) {
    case ColorSpace::rgb: return kSrgb;
    case ColorSpace::ycc: return kSycc;
    case ColorSpace::cmyk: return kCmyk;
    case ColorSpace::lab: return kCieLab;
    default: return kGray;
  }
}

}  // namespace

ColorBox choose_color_box(const Shape& shape, Warnings& warnings) {
  const auto leading =
      size_t(std::ranges::find_if(shape.channels, is_alpha) - shape.channels.begin());
  if (const auto profile = usable_profile(shape, leading, warnings)) {
    return {.method = profile->restricted ? kRestrictedIcc : kAnyIcc,
            .colors = color_count(profile->space)};
  }
  const bool unknown = shape.color_space == ColorSpace::unknown;
  ColorSpace space = unknown ? presumed_space(shape.channels.size()) : shape.color_space;
  if (space == ColorSpace::unknown || color_count(space) > leading) space = ColorSpace::gray;
  return {kEnumerated, code_of(space), color_count(space), unknown};
}

}  // namespace wavelane
