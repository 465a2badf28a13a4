// NumPy's array format: a Python dictionary, then samples shaped (height, width[, channels]).
#include <charconv>
#include <cstring>

#include "pictures/byte_stream.hpp"
#include "pictures/channels.hpp"
#include "pictures/formats.hpp"
#include "pictures/rows.hpp"
#include "pictures/text.hpp"

namespace wavelane::pictures {
namespace {

[[noreturn]] void fail_header() { fail(ErrorKind::invalid, "the NPY header is damaged"); }

std::string read_dictionary(ByteStream& stream, const Limits& limits) {
  stream.read_text(kNpySignature.size());
  const int length_bytes = stream.read_text(2)[0] == 1 ? 2 : 4;
  const uint64_t length = stream.integer(length_bytes, std::endian::little);
  require_memory(length, "the NPY header", limits);
  std::string dictionary = stream.read_text(length);
  // No value that a picture has needs its quotes or spaces, and writers differ in both.
  std::erase_if(dictionary, [](char c) { return c == ' ' || c == '\'' || c == '"'; });
  return dictionary;
}

/// The rest of `dictionary`, from the value of `key`.
std::string_view value_of(std::string_view dictionary, std::string_view key) {
  const size_t at = dictionary.find(text(key, ":"));
  if (at == std::string_view::npos) fail_header();
  return dictionary.substr(at + key.size() + 1);
}

std::vector<uint32_t> parse_sizes(std::string_view tuple) {
  if (!tuple.starts_with('(')) fail_header();
  tuple.remove_prefix(1);
  std::vector<uint32_t> sizes;
  while (!tuple.starts_with(')')) {
    const char* const end = tuple.data() + tuple.size();
    const auto [stop, error] = std::from_chars(tuple.data(), end, sizes.emplace_back());
    if (error != std::errc()) fail_header();
    tuple.remove_prefix(stop - tuple.data());
    if (tuple.starts_with(',')) tuple.remove_prefix(1);
  }
  return sizes;
}

/// `type` is a byte order, a kind and a size in bytes, as in "<u2".
Channel parse_type(std::string_view type) {
  type = type.substr(0, type.find_first_of(",}"));
  const auto one_of = [&](size_t at, std::string_view allowed) {
    return allowed.find(type[at]) != std::string_view::npos;
  };
  if (type.size() != 3 || !one_of(0, "<>|") || !one_of(1, "uib") || !one_of(2, "1248")) {
    fail(ErrorKind::unsupported, "the NPY array does not hold integers");
  }
  if (type[1] == 'b') return {.precision = 1};
  return {.precision = 8 * (type[2] - '0'), .is_signed = type[1] == 'i'};
}

// Fortran order runs down each column of each channel in turn.
Picture read_columns(ByteStream& stream, const Shape& shape, std::endian order,
                     const Limits& limits) {
  stream.require(packed_size(shape));
  Picture picture = allocate(shape, limits);
  const size_t size = size_of(shape.sample_type);
  std::vector<std::byte> column(size * shape.channels[0].height);
  for (const Plane& plane : picture.view().planes) {
    for (uint32_t x = 0; x < plane.width; ++x) {
      stream.read(column);
      convert_order(column, size, order);
      for (uint32_t y = 0; y < plane.height; ++y) {
        std::memcpy(plane.at(x, y), &column[y * size], size);
      }
    }
  }
  return picture;
}

}  // namespace

OpenPicture read_npy(const Source& source, const ReadOptions& options, Extras& /*extras*/) {
  const Limits& limits = options.limits;
  ByteStream stream(source);
  const std::string dictionary = read_dictionary(stream, limits);
  const std::vector<uint32_t> sizes = parse_sizes(value_of(dictionary, "shape"));
  if (sizes.size() != 2 && sizes.size() != 3) {
    fail(ErrorKind::unsupported, "the NPY array has ", counted(sizes.size(), "dimension"),
         "; a picture is shaped (height, width) or (height, width, channels)");
  }
  const std::string_view type = value_of(dictionary, "descr");
  Channel channel = parse_type(type);
  channel.height = sizes[0];
  channel.width = sizes[1];
  const Shape shape = uniform_shape(channel, sizes.size() == 3 ? sizes[2] : 1, ColorSpace::unknown);
  const std::endian order = type.starts_with('>') ? std::endian::big : std::endian::little;
  return value_of(dictionary, "fortran_order").starts_with("True")
             ? hold(read_columns(stream, shape, order, limits))
             : stored_rows(stream, shape, order, limits);
}

StartedFile write_npy(const Shape& shape, OutputFile& file) {
  constexpr size_t kAlignment = 64;
  const size_t count = shape.channels.size();
  std::string dictionary =
      text("{'descr': '<", is_signed(shape.sample_type) ? "i" : "u", size_of(shape.sample_type),
           "', 'fortran_order': False, 'shape': (", shape.channels[0].height, ", ",
           shape.channels[0].width, count > 1 ? text(", ", count) : "", ")}");
  const size_t unpadded = kNpySignature.size() + 4 + dictionary.size() + 1;
  dictionary.append((kAlignment - unpadded % kAlignment) % kAlignment, ' ').push_back('\n');
  // Version 1.0, and the dictionary's length in two bytes.
  file.write(text(kNpySignature, '\1', '\0', char(dictionary.size()), '\0', dictionary));
  return write_raw(shape, file);
}

}  // namespace wavelane::pictures
