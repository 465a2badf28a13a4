// Reads COD, COC, QCD, QCC, RGN and POC (T.800 A.6), each checked on its own.
#include "codestream/settings.hpp"

#include "codestream/markers.hpp"
#include "coding/block_code.hpp"

namespace wavelane {
namespace {

Progression read_order(ByteReader& segment) {
  const uint8_t order = segment.u8();
  if (order > uint8_t(Progression::cprl)) segment.reject("gives an unknown progression order");
  return Progression(order);
}

uint16_t read_component_field(ByteReader& segment, size_t component_count) {
  return component_count > 256 ? segment.u16() : segment.u8();
}

uint16_t read_component(ByteReader& segment, size_t component_count) {
  const uint16_t component = read_component_field(segment, component_count);
  if (component >= component_count) segment.reject("names a component that does not exist");
  return component;
}

TileCoding read_tile_coding(ByteReader& segment, uint8_t flags) {
  if ((flags & kShiftedPartitions) != 0)
    refuse_part2(segment.offset(), "code-block anchor offsets");
  if (flags > (kExplicitPrecincts | kSopFlag | kEphFlag)) segment.reject("sets reserved flags");
  TileCoding coding;
  coding.may_use_sop = (flags & kSopFlag) != 0;
  coding.uses_eph = (flags & kEphFlag) != 0;
  coding.order = read_order(segment);
  coding.layers = segment.u16();
  if (coding.layers == 0) segment.reject("gives no layers");
  const uint8_t transform = segment.u8();
  if (transform > 1) refuse_part2(segment.offset(), "multiple component transform");
  coding.color_transform = transform == 1;
  return coding;
}

ComponentCoding read_component_coding(ByteReader& segment, uint8_t flags) {
  ComponentCoding coding;
  coding.levels = segment.u8();
  if (coding.levels >= 0x80) refuse_part2(segment.offset(), "downsampling factor styles (DFS)");
  if (coding.levels > kMostLevels) segment.reject("gives ", coding.levels, " wavelet levels");

  const int log_width = segment.u8() + 2;
  const int log_height = segment.u8() + 2;
  if (log_width + log_height > 12) segment.reject("gives code-blocks of more than 4096 samples");
  coding.blocks = {uint8_t(log_width), uint8_t(log_height)};

  coding.style = segment.u8();
  if ((coding.style & (kHt | kMixed)) == kMixed) segment.reject("gives a reserved block style");
  // T.814 A.4: these two flags have no meaning where blocks may be HT.
  if ((coding.style & kHt) != 0) coding.style &= ~(kBypass | kTerminateAll);

  const uint8_t wavelet = segment.u8();
  if (wavelet > 1) refuse_part2(segment.offset(), "arbitrary wavelet kernels (ATK)");
  coding.reversible = wavelet == 1;

  for (int resolution = 0; resolution <= coding.levels; ++resolution) {
    const uint8_t sizes = (flags & kExplicitPrecincts) != 0 ? segment.u8() : 0xFF;
    const Partition precincts{uint8_t(sizes & 15), uint8_t(sizes >> 4)};
    if (resolution > 0 && (precincts.log_width == 0 || precincts.log_height == 0)) {
      segment.reject("gives precincts that are too small");
    }
    coding.precincts[resolution] = precincts;
  }
  return coding;
}

Quantization read_quantization(ByteReader& segment) {
  const uint8_t flags = segment.u8();
  const int style = flags & 31;
  if (style > kExpounded) refuse_part2(segment.offset(), "trellis-coded quantisation");
  Quantization quantization{uint8_t(flags >> 5), style == kDerived, {}};
  const size_t count = segment.remaining() / (style == kNoQuantization ? 1 : 2);
  if (count == 0) segment.reject("gives no step size");
  quantization.steps.resize(std::min<size_t>(count, 3 * kMostLevels + 1));
  for (Step& step : quantization.steps) {
    const int bits = style == kNoQuantization ? (segment.u8() & 0xF8) << 8 : segment.u16();
    step = {uint8_t(bits >> 11), uint16_t(bits & 0x7FF)};
  }
  return quantization;
}

PacketVolume read_volume(ByteReader& segment, size_t component_count) {
  PacketVolume volume;
  volume.first_resolution = segment.u8();
  volume.first_component = read_component_field(segment, component_count);
  volume.end_layer = segment.u16();
  volume.end_resolution = segment.u8();
  const uint16_t end_component = read_component_field(segment, component_count);
  volume.end_component = end_component == 0 ? uint16_t(component_count) : end_component;
  volume.order = read_order(segment);
  return volume;
}

}  // namespace

void Settings::read(uint16_t marker, ByteReader segment, size_t component_count,
                    Warnings& warnings) {
  const uint64_t start = segment.offset() - 4;
  const auto check_once = [&](bool seen, std::string_view what) {
    if (seen) warnings.add(start, text("a header repeats its ", what, " marker; the last is used"));
  };
  switch (marker) {
    case kCod: {
      check_once(tile.has_value(), "COD");
      const uint8_t flags = segment.u8();
      tile = read_tile_coding(segment, flags);
      coding.common = read_component_coding(segment, flags);
      break;
    }
    case kCoc: {
      const uint16_t component = read_component(segment, component_count);
      check_once(coding.special.contains(component), "COC");
      const uint8_t flags = segment.u8();
      coding.special[component] = read_component_coding(segment, flags);
      break;
    }
    case kQcd:
      check_once(quantization.common.has_value(), "QCD");
      quantization.common = read_quantization(segment);
      break;
    case kQcc: {
      const uint16_t component = read_component(segment, component_count);
      check_once(quantization.special.contains(component), "QCC");
      quantization.special[component] = read_quantization(segment);
      break;
    }
    case kRgn: {
      const uint16_t component = read_component(segment, component_count);
      if (segment.u8() != 0) refuse_part2(start, "arbitrary regions of interest");
      roi_shift.special[component] = segment.u8();
      break;
    }
    case kPoc: do { volumes.push_back(read_volume(segment, component_count));
      } while (segment.remaining() > 0);
      break;
    // Lengths, profiles and registration are advice: the packets themselves say the same.
    case kTlm:
    case kPlm:
    case kPlt:
    case kPrf:
    case kCpf:
    case kCrg:
    case kCom: break;
    default: warnings.add(start, "an unknown or misplaced marker segment is passed over");
  }
}

}  // namespace wavelane
