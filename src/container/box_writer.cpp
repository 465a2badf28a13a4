// Writes the signature, the brands, the JP2 header and the metadata of a file.
#include "container/box_writer.hpp"

#include <algorithm>
#include <cmath>

#include "base/byte_writer.hpp"
#include "container/boxes.hpp"
#include "container/color_box.hpp"

namespace wavelane {
namespace {

// Standard features of the reader requirements box (T.801 table M.14).
enum Feature : uint16_t {
  kPart1Codestream = 5,
  kUsesAnyIcc = 44,
  kUsesCmyk = 55,
  kUsesDefaultLab = 56,
  kUsesOtherLab = 57,
};

/// `numerator / denominator * 10^exponent`.
struct Ratio {
  uint32_t numerator = 0;
  uint32_t denominator = 1;
  int exponent = 0;
};

// The best continued fraction in 16 bits, at any of the exponents that let it fit. A whole number
// of dots in an inch is exact, as a fraction over 127.
Ratio nearest_ratio(double value) {
  constexpr double kLargest = UINT16_MAX;
  constexpr double kRounding = 1e-14;
  Ratio best;
  double least_error = 1;
  const auto magnitude = int(std::floor(std::log10(value)));
  for (int exponent = magnitude - 4; exponent <= magnitude + 4; ++exponent) {
    const double scaled = value / std::pow(10.0, exponent);
    std::array<double, 2> top{0, 1};
    std::array<double, 2> bottom{1, 0};
    for (double rest = scaled; least_error > kRounding; rest = 1 / (rest - std::floor(rest))) {
      top = {top[1], std::floor(rest) * top[1] + top[0]};
      bottom = {bottom[1], std::floor(rest) * bottom[1] + bottom[0]};
      if (!(top[1] <= kLargest && bottom[1] <= kLargest)) break;
      const double error = std::abs(top[1] / bottom[1] - scaled) / scaled;
      if (error >= least_error) continue;
      least_error = error;
      best = {uint32_t(top[1]), uint32_t(bottom[1]), exponent};
    }
  }
  return best;
}

Depth depth_of(const Channel& channel) { return {channel.precision, channel.is_signed}; }

class BoxWriter {
 public:
  BoxWriter(std::vector<uint8_t>& bytes, const Shape& shape, bool ht, Warnings& warnings)
      : out_(bytes),
        shape_(shape),
        ht_(ht),
        color_(choose_color_box(shape, warnings)),
        warnings_(warnings) {}

  void write(Size grid, const Metadata& metadata) {
    out_.bytes(kBoxSignature);
    write_brand();
    if (needs_jpx()) write_requirements();
    box("jp2h", [&] {
      write_image_header(grid);
      write_color();
      if (shape_.channels.size() > color_.colors) write_channel_definitions();
      if (shape_.density) write_density(*shape_.density);
    });
    for (const std::string& xml : metadata.xml) box("xml ", [&] { out_.bytes(xml); });
    for (const UuidBox& uuid : metadata.uuids) {
      box("uuid", [&] {
        out_.bytes(uuid.id);
        out_.bytes(uuid.data);
      });
    }
  }

 private:
  template <class Content>
  void box(std::string_view type, Content content) {
    const size_t start = out_.size();
    out_.u32(0);
    out_.bytes(type);
    content();
    out_.set(start, out_.size() - start, 4);
  }

  bool needs_jpx() const { return color_.needs_jpx(ht_); }

  bool has_lab_ranges() const {
    return color_.enumerated == kCieLab && shape_.lab.range != LabRanges{}.range;
  }

  void write_brand() {
    const std::string_view brand = needs_jpx() ? "jpx " : ht_ ? "jph " : "jp2 ";
    box("ftyp", [&] {
      out_.bytes(brand);
      out_.u32(0);
      out_.bytes(brand);
    });
  }

  // A reader needs every feature, so all share the one bit of both masks.
  void write_requirements() {
    constexpr uint8_t kMask = 0x80;
    std::vector<Feature> features;
    if (!ht_) features.push_back(kPart1Codestream);
    if (color_.method == kAnyIcc) features.push_back(kUsesAnyIcc);
    if (color_.enumerated == kCmyk) features.push_back(kUsesCmyk);
    if (color_.enumerated == kCieLab) {
      features.push_back(has_lab_ranges() ? kUsesOtherLab : kUsesDefaultLab);
    }
    box("rreq", [&] {
      out_.u8(sizeof(kMask));
      out_.u8(kMask);  // To understand the file.
      out_.u8(kMask);  // To display it.
      out_.u16(features.size());
      for (const Feature feature : features) {
        out_.u16(feature);
        out_.u8(kMask);
      }
      out_.u16(0);  // Vendors' features.
    });
  }

  void write_image_header(Size grid) {
    constexpr uint8_t kMixedDepths = 0xFF;
    constexpr uint8_t kJpeg2000 = 7;
    const Depth first = depth_of(shape_.channels[0]);
    const bool alike = std::ranges::all_of(
        shape_.channels, [&](const Channel& channel) { return depth_of(channel) == first; });
    box("ihdr", [&] {
      out_.u32(grid.height);
      out_.u32(grid.width);
      out_.u16(shape_.channels.size());
      out_.u8(alike ? first.to_byte() : kMixedDepths);
      out_.u8(kJpeg2000);
      out_.u8(color_.unknown);
      out_.u8(0);  // No box on intellectual property.
    });
    if (alike) return;
    box("bpcc", [&] {
      for (const Channel& channel : shape_.channels) out_.u8(depth_of(channel).to_byte());
    });
  }

  void write_color() {
    box("colr", [&] {
      out_.u8(color_.method);
      out_.u8(0);            // Precedence.
      out_.u8(needs_jpx());  // JPX must say that it is accurate, and JP2 must say nothing.
      if (color_.method != kEnumerated) return out_.bytes(shape_.icc_profile);
      out_.u32(color_.enumerated);
      if (!has_lab_ranges()) return;
      for (size_t c = 0; c < 3; ++c) {
        out_.u32(shape_.lab.range[c]);
        out_.u32(shape_.lab.offset[c]);
      }
      out_.u32(shape_.lab.illuminant != 0 ? shape_.lab.illuminant : kIlluminantD50);
    });
  }

  ChannelDefinition define(uint16_t channel, size_t first_alpha) {
    if (channel < color_.colors) return {channel, kColor, uint16_t(channel + 1)};
    if (channel == first_alpha) {
      if (channel > color_.colors) {
        warnings_.add(0,
                      "decoders put the alpha channel before the extra channels that precede it");
      }
      const bool plain = shape_.channels[channel].role == Role::alpha;
      return {channel, plain ? kOpacity : kPremultipliedOpacity, 0};
    }
    if (is_alpha(shape_.channels[channel])) {
      warnings_.add(0, "a file has one alpha channel, so the rest are stored as extra channels");
    }
    return {channel, kUnspecified, kUnspecified};
  }

  void write_channel_definitions() {
    const auto& channels = shape_.channels;
    const auto first_alpha = size_t(std::ranges::find_if(channels, is_alpha) - channels.begin());
    box("cdef", [&] {
      out_.u16(channels.size());
      for (size_t c = 0; c < channels.size(); ++c) {
        const ChannelDefinition definition = define(uint16_t(c), first_alpha);
        out_.u16(definition.channel);
        out_.u16(definition.type);
        out_.u16(definition.color);
      }
    });
  }

  void write_density(Density density) {
    const auto fits = [](double value) { return value >= 1e-100 && value <= 1e100; };
    if (!fits(density.x) || !fits(density.y)) {
      fail(ErrorKind::invalid, "the density must be from 1e-100 to 1e100 pixels in a metre");
    }
    const std::array ratios = {nearest_ratio(density.y), nearest_ratio(density.x)};
    box("res ", [&] {
      box("resc", [&] {
        for (const Ratio& ratio : ratios) {
          out_.u16(ratio.numerator);
          out_.u16(ratio.denominator);
        }
        for (const Ratio& ratio : ratios) out_.u8(uint8_t(ratio.exponent));
      });
    });
  }

  ByteWriter out_;
  const Shape& shape_;
  bool ht_;
  ColorBox color_;
  Warnings& warnings_;
};

}  // namespace

std::vector<uint8_t> write_boxes(const Shape& shape, Size grid, const Metadata& metadata, bool ht,
                                 Warnings& warnings) {
  std::vector<uint8_t> bytes;
  BoxWriter(bytes, shape, ht, warnings).write(grid, metadata);
  return bytes;
}

std::vector<uint8_t> codestream_box_header(uint64_t size) {
  const bool is_long = size > UINT32_MAX - 8;
  std::vector<uint8_t> bytes;
  ByteWriter out(bytes);
  out.u32(is_long ? 1 : size + 8);
  out.u32(four_cc("jp2c"));
  if (is_long) out.u64(size + 16);
  return bytes;
}

}  // namespace wavelane
