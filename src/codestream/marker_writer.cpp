// Writes SIZ, CAP, COD, COC, QCD, QCC, RGN, POC and COM.
#include "codestream/marker_writer.hpp"

#include <algorithm>

#include "coding/block_code.hpp"

namespace wavelane {
namespace {

using Bytes = std::vector<uint8_t>;

void write_size(ByteWriter& out, const ImageSize& size, bool ht) {
  out.u16((size.capabilities & ~kHtCapability) | (ht ? kHtCapability : 0));
  const Rect& tile = size.first_tile;
  for (const int64_t value : {size.area.x1, size.area.y1, size.area.x0, size.area.y0, tile.width(),
                              tile.height(), tile.x0, tile.y0}) {
    out.u32(value);
  }
  out.u16(size.components.size());
  for (const Component& component : size.components) {
    out.u8((component.precision - 1) | (component.is_signed ? 0x80 : 0));
    out.u8(component.step_x);
    out.u8(component.step_y);
  }
}

// T.814 table 4: the least P whose B is enough.
int magnitude_code(int bound) {
  if (bound <= 27) return std::max(0, bound - 8);
  return std::min(31, 19 + int(ceil_div(bound - 27, 4)));
}

void write_capabilities(ByteWriter& out, const StreamSpec& spec, const TileSummary& tiles) {
  const PerComponent<uint8_t>& shifts = spec.settings.roi_shift;
  const bool roi = tiles.roi || shifts.common.value_or(0) > 0 ||
                   std::ranges::any_of(shifts.special, [](auto own) { return own.second > 0; });
  const bool heterogeneous = tiles.own_settings || spec.framing.headers == HeaderPlace::tile_parts;
  out.u32(kPart15);
  out.u16((tiles.classic ? kSomeClassicComponents : 0) | (tiles.mixed ? kMixedComponents : 0) |
          (spec.several_ht_sets ? kSeveralSets : 0) | (roi ? kHasRoi : 0) |
          (heterogeneous ? kHeterogeneous : 0) | (tiles.irreversible_ht ? kIrreversible : 0) |
          magnitude_code(tiles.magnitude_bound));
}

// Scoc, then SPcoc.
Bytes coding_bytes(const ComponentCoding& coding) {
  Bytes sizes;
  for (const Partition& precincts : std::span(coding.precincts).first(coding.levels + 1)) {
    sizes.push_back(uint8_t(precincts.log_height << 4 | precincts.log_width));
  }
  const bool has_precincts = std::ranges::any_of(sizes, [](uint8_t size) { return size != 0xFF; });
  const bool only_ht = (coding.style & (kHt | kMixed)) == kHt;
  Bytes bytes;
  ByteWriter out(bytes);
  out.u8(has_precincts ? kExplicitPrecincts : 0);
  out.u8(coding.levels);
  out.u8(coding.blocks.log_width - 2);
  out.u8(coding.blocks.log_height - 2);
  out.u8(only_ht ? coding.style & (kHt | kCausal) : coding.style);
  out.u8(coding.reversible ? 1 : 0);
  if (has_precincts) out.bytes(sizes);
  return bytes;
}

// Sqcd, then SPqcd, in the style and with the count that `coding` calls for.
Bytes quantization_bytes(const Quantization& quantization, const ComponentCoding& coding) {
  QuantizationStyle style = quantization.derived ? kDerived : kExpounded;
  if (coding.reversible) style = kNoQuantization;
  Bytes bytes;
  ByteWriter out(bytes);
  out.u8(quantization.guard_bits << 5 | style);
  for (int band = 0; band < (style == kDerived ? 1 : 3 * coding.levels + 1); ++band) {
    const Step step = quantization.step(band);
    if (style == kNoQuantization) {
      out.u8(step.exponent << 3);
    } else {
      out.u16(step.exponent << 11 | step.mantissa);
    }
  }
  return bytes;
}

// Writes the settings of one header. A component gets a marker of its own only where it needs
// something other than what it would take without one.
class SettingsWriter {
 public:
  /// `own` is `spec.settings` itself for the main header.
  SettingsWriter(ByteWriter& out, const StreamSpec& spec, const Settings& own)
      : out_(out),
        main_(spec.settings),
        own_(own),
        components_(uint16_t(spec.size.components.size())) {}

  void write(int resolutions, int layers) {
    write_coding();
    write_quantization();
    write_roi_shifts();
    write_volumes(resolutions, layers);
  }

  const ComponentCoding& coding(const Settings& header, uint16_t c) const {
    return *resolve(main_.coding, header.coding, c);
  }

 private:
  void write_coding() {
    Bytes common;
    if (own_.tile || own_.coding.common) {
      const TileCoding& tile = own_.tile ? *own_.tile : main_.tile.value();
      common = coding_bytes(own_.coding.common.value_or(coding(own_, 0)));
      write_segment(out_, kCod, [&] {
        out_.u8(common[0] | (tile.may_use_sop ? kSopFlag : 0) | (tile.uses_eph ? kEphFlag : 0));
        out_.u8(uint8_t(tile.order));
        out_.u16(tile.layers);
        out_.u8(tile.color_transform && components_ >= 3 ? 1 : 0);
        out_.bytes(std::span(common).subspan(1));
      });
    }
    write_exceptions(kCoc, common, [&](const Settings& header, uint16_t c) {
      return coding_bytes(coding(header, c));
    });
  }

  void write_quantization() {
    Bytes common;
    if (own_.quantization.common) {
      common = quantization_bytes(*own_.quantization.common,
                                  own_.coding.common.value_or(coding(own_, 0)));
      write_segment(out_, kQcd, [&] { out_.bytes(common); });
    }
    write_exceptions(kQcc, common, [&](const Settings& header, uint16_t c) {
      return quantization_bytes(*resolve(main_.quantization, header.quantization, c),
                                coding(header, c));
    });
  }

  void write_roi_shifts() {
    const Bytes none{0, 0};
    write_exceptions(kRgn, &own_ == &main_ ? none : Bytes{},
                     [&](const Settings& header, uint16_t c) {
                       const uint8_t* shift = resolve(main_.roi_shift, header.roi_shift, c);
                       return shift != nullptr ? Bytes{0, *shift} : none;
                     });
  }

  // With no `common` value in this header, components take what the main header gives them.
  template <class Spell>
  void write_exceptions(Marker marker, const Bytes& common, Spell&& spell) {
    for (uint16_t c = 0; c < components_; ++c) {
      const Bytes needed = spell(own_, c);
      if (common.empty() ? needed == spell(main_, c) : needed == common) continue;
      write_segment(out_, marker, [&] {
        write_component(c);
        out_.bytes(needed);
      });
    }
  }

  void write_volumes(int resolutions, int layers) {
    if (own_.volumes.empty()) return;
    std::vector<PacketVolume> volumes;
    for (PacketVolume volume : own_.volumes) {
      volume.end_resolution = uint8_t(std::min<int>(volume.end_resolution, resolutions));
      volume.end_component = std::min(volume.end_component, components_);
      volume.end_layer = uint16_t(std::min<int>(volume.end_layer, layers));
      if (volume.first_resolution < volume.end_resolution &&
          volume.first_component < volume.end_component && volume.end_layer > 0) {
        volumes.push_back(volume);
      }
    }
    // With no POC at all, a decoder would look for every packet, not for none.
    if (volumes.empty()) volumes.push_back(own_.volumes.front());
    write_segment(out_, kPoc, [&] {
      for (const PacketVolume& volume : volumes) {
        out_.u8(volume.first_resolution);
        write_component(volume.first_component);
        out_.u16(volume.end_layer);
        out_.u8(volume.end_resolution);
        write_component(volume.end_component);
        out_.u8(uint8_t(volume.order));
      }
    });
  }

  // In one byte, an end of 256 is spelled 0.
  void write_component(uint16_t c) { components_ > 256 ? out_.u16(c) : out_.u8(c % 256); }

  ByteWriter& out_;
  const Settings& main_;
  const Settings& own_;
  uint16_t components_;
};

void write_comment(ByteWriter& out, const std::string& comment) {
  if (comment.empty()) return;  // COM must have at least a byte.
  if (comment.size() > kLongestComment) {
    fail(ErrorKind::limit, "a comment of ", comment.size(), " bytes is over the limit of ",
         kLongestComment);
  }
  write_segment(out, kCom, [&] {
    out.u16(kLatinText);
    out.bytes(comment);
  });
}

}  // namespace

std::vector<uint8_t> main_markers(const StreamSpec& spec, const TileSummary& tiles) {
  Bytes bytes;
  ByteWriter out(bytes);
  out.u16(kSoc);
  write_segment(out, kSiz, [&] { write_size(out, spec.size, tiles.ht); });
  if (tiles.ht) write_segment(out, kCap, [&] { write_capabilities(out, spec, tiles); });
  SettingsWriter(out, spec, spec.settings).write(tiles.resolutions, tiles.layers);
  for (const std::string& comment : spec.comments) write_comment(out, comment);
  out.bytes(spec.segments);
  return bytes;
}

std::vector<uint8_t> tile_markers(const StreamSpec& spec, const Settings& own) {
  Bytes bytes;
  if (own.empty()) return bytes;
  ByteWriter out(bytes);
  SettingsWriter writer(out, spec, own);
  int levels = 0;
  for (size_t c = 0; c < spec.size.components.size(); ++c) {
    levels = std::max<int>(levels, writer.coding(own, uint16_t(c)).levels);
  }
  writer.write(levels + 1, own.tile.value_or(spec.settings.tile.value()).layers);
  return bytes;
}

}  // namespace wavelane
