// Writes PGM, PPM and PAM, whose MAXVAL gives the one depth that all channels share.
#include "pictures/channels.hpp"
#include "pictures/formats.hpp"
#include "pictures/rows.hpp"
#include "pictures/text.hpp"

namespace wavelane::pictures {
namespace {

void check_netpbm(const Shape& shape, std::string_view format) {
  require_like_sizes(shape, format);
  require_unsigned_16_bits(shape, format);
  const int precision = shape.channels[0].precision;
  const size_t colors = colors_of(shape).count;
  for (size_t c = 0; c < shape.channels.size(); ++c) {
    const Channel& channel = shape.channels[c];
    const bool scales_up = c >= colors && is_alpha(channel.role) && channel.precision < precision;
    if (channel.precision != precision && !scales_up) {
      fail(ErrorKind::unsupported, format, " cannot hold channels of unlike depths; write .tif");
    }
  }
}

bool ends_in_one_alpha(const Shape& shape) {
  return shape.channels.size() == colors_of(shape).count + 1 &&
         is_alpha(shape.channels.back().role);
}

/// Empty where the channels have no common name.
std::string tuple_type(const Shape& shape) {
  const Colors colors = colors_of(shape);
  const bool alpha = ends_in_one_alpha(shape);
  if (shape.channels.size() > colors.count && !alpha) return {};
  return text(colors.count == 1   ? "GRAYSCALE"
              : colors.count == 3 ? "RGB"
                                  : "CMYK",
              alpha ? "_ALPHA" : "");
}

StartedFile write_samples(const Shape& shape, OutputFile& file) {
  const Channel& first = shape.channels[0];
  return write_rows(shape,
                    {.bits = first.precision > 8 ? 16 : 8,
                     .opaque = highest_value(first),
                     .straight_alpha = true},
                    file);
}

}  // namespace

void check_pam(const Shape& shape) {
  check_netpbm(shape, "PAM");
  if (colors_of(shape).space != ColorSpace::cmyk) require_gray_or_rgb(shape, "PAM");
  const auto extras = std::span(shape.channels).subspan(colors_of(shape).count);
  if (std::ranges::any_of(extras, is_alpha, &Channel::role) && !ends_in_one_alpha(shape)) {
    fail(ErrorKind::unsupported, "PAM cannot hold alpha beside other extra channels; write .tif");
  }
}

void check_pnm(const Shape& shape) {
  check_netpbm(shape, "PNM");
  require_gray_or_rgb(shape, "PNM");
  if (shape.channels.size() == colors_of(shape).count) return;
  const bool alpha = ends_in_one_alpha(shape);
  fail(ErrorKind::unsupported, "PNM cannot hold ", alpha ? "alpha" : "extra channels", "; write ",
       alpha ? ".png, .pam or .tif" : ".tif", ", or pick channels with --components");
}

void check_pgm(const Shape& shape) {
  check_pnm(shape);
  if (shape.channels.size() == 1) return;
  fail(ErrorKind::unsupported,
       "PGM cannot hold colour; write .ppm, or pick a channel with --components");
}

StartedFile write_pam(const Shape& shape, OutputFile& file) {
  const Channel& first = shape.channels[0];
  const std::string type = tuple_type(shape);
  file.write(text("P7\nWIDTH ", first.width, "\nHEIGHT ", first.height, "\nDEPTH ",
                  shape.channels.size(), "\nMAXVAL ", highest_value(first),
                  type.empty() ? "" : "\nTUPLTYPE ", type, "\nENDHDR\n"));
  return write_samples(shape, file);
}

StartedFile write_pnm(const Shape& shape, OutputFile& file) {
  const std::vector<Channel>& channels = shape.channels;
  file.write(text(channels.size() == 1 ? "P5\n" : "P6\n", channels[0].width, " ",
                  channels[0].height, "\n", highest_value(channels[0]), "\n"));
  return write_samples(shape, file);
}

}  // namespace wavelane::pictures
