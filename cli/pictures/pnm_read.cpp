// Reads the Netpbm family: PBM, PGM and PPM, as text (P1 to P3) or bytes (P4 to P6), and PAM (P7).
#include "pictures/byte_stream.hpp"
#include "pictures/channels.hpp"
#include "pictures/formats.hpp"
#include "pictures/text.hpp"

namespace wavelane::pictures {
namespace {

struct Header {
  uint32_t width = 0;
  uint32_t height = 0;
  uint32_t channels = 0;
  uint32_t highest = 0;  ///< MAXVAL.
  std::string tuple_type;
};

bool is_bitmap(char kind) { return kind == '1' || kind == '4'; }

Header read_pnm_header(ByteStream& stream, char kind) {
  const bool color = kind == '3' || kind == '6';
  return {.width = stream.number("the width"),
          .height = stream.number("the height"),
          .channels = color ? 3U : 1U,
          .highest = is_bitmap(kind) ? 1 : stream.number("MAXVAL"),
          .tuple_type = color ? "RGB" : "GRAYSCALE"};
}

Header read_pam_header(ByteStream& stream) {
  Header header;
  for (std::string key = stream.word(); key != "ENDHDR"; key = stream.word()) {
    if (key == "WIDTH") {
      header.width = stream.number(key);
    } else if (key == "HEIGHT") {
      header.height = stream.number(key);
    } else if (key == "DEPTH") {
      header.channels = stream.number(key);
    } else if (key == "MAXVAL") {
      header.highest = stream.number(key);
    } else if (key == "TUPLTYPE") {
      header.tuple_type = stream.word();
      stream.skip_line();
    } else {
      fail(ErrorKind::invalid, "the PAM header has an unknown line: '", key, "'");
    }
  }
  return header;
}

Shape shape_of(const Header& header) {
  if (header.highest < 1 || header.highest > 65535) {
    fail(ErrorKind::invalid, "MAXVAL is ", header.highest, ", not 1 to 65535");
  }
  const std::string& type = header.tuple_type;
  ColorSpace space = ColorSpace::unknown;
  if (type.starts_with("GRAYSCALE") || type.starts_with("BLACKANDWHITE")) space = ColorSpace::gray;
  if (type.starts_with("RGB")) space = ColorSpace::rgb;
  if (type.starts_with("CMYK")) space = ColorSpace::cmyk;
  Shape shape = uniform_shape({header.width, header.height, int(std::bit_width(header.highest))},
                              header.channels, space);
  if (type.ends_with("_ALPHA")) shape.channels.back().role = Role::alpha;
  return shape;
}

// PBM has 1 for black, where every other format has 0. Its digits need no space between them.
uint32_t read_text_bit(ByteStream& stream) {
  stream.skip_space();
  const uint8_t digit = stream.get();
  if (digit != '0' && digit != '1') fail(ErrorKind::invalid, "a PBM sample is neither 0 nor 1");
  return digit == '0' ? 1 : 0;
}

Picture read_text_samples(ByteStream& stream, const Header& header, char kind,
                          const Limits& limits) {
  const Shape shape = shape_of(header);
  const uint64_t count = packed_size(shape) / size_of(shape.sample_type);
  stream.require(count);
  Picture picture = allocate(shape, limits);
  visit(shape.sample_type, [&]<class T>(T) {
    for (T& sample : std::span(reinterpret_cast<T*>(picture.bytes().data()), count)) {
      const uint32_t value = is_bitmap(kind) ? read_text_bit(stream) : stream.number("a sample");
      if (value > header.highest) fail(ErrorKind::invalid, "the sample ", value, " is over MAXVAL");
      sample = T(value);
    }
  });
  return picture;
}

Picture read_packed_bits(ByteStream& stream, const Header& header, const Limits& limits) {
  const Shape shape = shape_of(header);
  const uint64_t size = (uint64_t{header.width} + 7) / 8 * header.height;
  stream.end_header(size);
  stream.require(size);
  Picture picture = allocate(shape, limits);
  std::byte* sample = picture.bytes().data();
  for (uint32_t y = 0; y < header.height; ++y) {
    std::byte white{};
    for (uint32_t x = 0; x < header.width; ++x, white <<= 1) {
      if (x % 8 == 0) white = ~std::byte{stream.get()};
      *sample++ = white >> 7;
    }
  }
  return picture;
}

// Further pictures may follow, which it says. Anything else means that the header was not what it
// seemed.
bool check_end(ByteStream& stream) {
  stream.skip_space();
  if (stream.remaining() != 0 && (stream.remaining() < 2 || stream.get() != 'P')) {
    fail(ErrorKind::invalid, "the file holds more samples than its header says");
  }
  return stream.remaining() != 0;
}

OpenPicture read_body(ByteStream& stream, const Header& header, char kind, const Limits& limits,
                      Notes& notes) {
  const std::string note = "only the first picture of the file is read";
  if (kind <= '4') {
    Picture picture = kind == '4' ? read_packed_bits(stream, header, limits)
                                  : read_text_samples(stream, header, kind, limits);
    if (check_end(stream)) notes.push_back(note);
    return hold(std::move(picture));
  }
  const Shape shape = shape_of(header);
  stream.end_header(packed_size(shape));
  return stored_rows(stream, shape, std::endian::big, limits,
                     [note](ByteStream& rest) { return check_end(rest) ? Notes{note} : Notes{}; });
}

}  // namespace

OpenPicture read_pnm(const Source& source, const ReadOptions& options, Extras& extras) {
  ByteStream stream(source);
  const char kind = stream.read_text(2)[1];
  const Header header = kind == '7' ? read_pam_header(stream) : read_pnm_header(stream, kind);
  OpenPicture picture = read_body(stream, header, kind, options.limits, extras.notes);
  const Channel& channel = picture->shape.channels[0];
  if (header.highest != highest_value(channel) && !options.bits) {
    extras.notes.push_back(text("values are kept, but MAXVAL is not: at ", channel.precision,
                                " bits white is ", highest_value(channel), ", not ",
                                header.highest));
  }
  return picture;
}

}  // namespace wavelane::pictures
