// Parses and serialises directories of classic TIFF and of BigTIFF.
#include "pictures/tiff_directory.hpp"

#include <tiffio.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "pictures/byte_stream.hpp"
#include "pictures/rows.hpp"
#include "pictures/text.hpp"

namespace wavelane::pictures {
namespace {

template <class T>
void append(std::string& bytes, T value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

}  // namespace

TiffDirectory TiffDirectory::read(const Source& source, std::span<const uint16_t> tags,
                                  const Limits& limits, std::optional<uint64_t> offset) {
  ByteStream stream(source);
  const std::string mark = stream.read_text(2);
  if (mark != "II" && mark != "MM") fail(ErrorKind::invalid, "the tags have no TIFF header");
  const std::endian order = mark == "II" ? std::endian::little : std::endian::big;
  const bool big = stream.integer(2, order) == TIFF_VERSION_BIG;
  const size_t offset_size = big ? 8 : 4;
  stream.seek(offset_size);
  stream.seek(offset ? *offset : stream.integer(offset_size, order));

  TiffDirectory directory;
  for (uint64_t entries = stream.integer(big ? 8 : 2, order); entries > 0; --entries) {
    const auto tag = uint16_t(stream.integer(2, order));
    const uint64_t code = stream.integer(2, order);
    const uint64_t count = stream.integer(offset_size, order);
    ByteStream values(source);
    values.seek(stream.position());
    const uint64_t place = stream.integer(offset_size, order);
    const auto type = code <= TIFF_IFD8 ? TIFFDataType(code) : TIFF_NOTYPE;
    const size_t width = type == TIFF_NOTYPE ? 0 : TIFFDataWidth(type);
    if (width == 0 || std::ranges::count(tags, tag) == 0 || directory.has(tag)) continue;

    if (count > limits.max_box_size / width) {
      fail(ErrorKind::limit, "the TIFF tag ", tag, " is over the limit of ", limits.max_box_size,
           " bytes for a metadata box");
    }
    if (count * width > offset_size) values.seek(place);
    std::string bytes = values.read_text(count * width);
    const bool pairs = type == TIFF_RATIONAL || type == TIFF_SRATIONAL;
    convert_order(std::as_writable_bytes(std::span(bytes)), pairs ? width / 2 : width, order);
    directory.fields_[tag] = {type, std::move(bytes)};
  }
  return directory;
}

TiffDirectory TiffDirectory::read(std::string_view bytes, std::span<const uint16_t> tags) {
  if (bytes.empty()) return {};
  return read(*memory_source({reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()}), tags,
              {.max_box_size = bytes.size()});
}

std::string_view TiffDirectory::bytes(uint16_t tag) const {
  return has(tag) ? fields_.at(tag).bytes : std::string_view();
}

void TiffDirectory::add_bytes(uint16_t tag, TIFFDataType type, std::string_view values) {
  if (values.empty()) return;
  Field& field = fields_[tag];
  field.type = type;
  field.bytes += values;
}

void TiffDirectory::add_rational(uint16_t tag, TIFFDataType type, double value) {
  int32_t denominator = 1'000'000'000;
  while (denominator > 1 && std::abs(value) * denominator > INT32_MAX) denominator /= 10;
  const double numerator = std::clamp<double>(value * denominator, INT32_MIN, INT32_MAX);
  add(tag, type, std::array{int32_t(std::lround(numerator)), denominator});
}

template <class Offset>
std::string TiffDirectory::serialize() const {
  constexpr bool kBig = sizeof(Offset) == 8;
  using Count = std::conditional_t<kBig, uint64_t, uint16_t>;
  std::string out = std::endian::native == std::endian::little ? "II" : "MM";
  append<uint16_t>(out, kBig ? TIFF_VERSION_BIG : TIFF_VERSION_CLASSIC);
  if (kBig) append(out, std::array<uint16_t, 2>{sizeof(Offset), 0});
  append<Offset>(out, out.size() + sizeof(Offset));
  append<Count>(out, fields_.size());

  // Values too long for their entry follow the directory, each from an even offset.
  const size_t values_start =
      out.size() + fields_.size() * (4 + 2 * sizeof(Offset)) + sizeof(Offset);
  std::string values;
  for (const auto& [tag, field] : fields_) {
    append(out, std::array<uint16_t, 2>{tag, uint16_t(field.type)});
    append<Offset>(out, field.bytes.size() / TIFFDataWidth(field.type));
    if (field.bytes.size() <= sizeof(Offset)) {
      out.append(field.bytes).append(sizeof(Offset) - field.bytes.size(), '\0');
    } else {
      append<Offset>(out, values_start + values.size());
      values.append(field.bytes).append(field.bytes.size() % 2, '\0');
    }
  }
  append<Offset>(out, 0);  // No further directory.
  out += values;
  out.resize((out.size() + 7) / 8 * 8);  // Aligned samples can be mapped as an array.
  return out;
}

template std::string TiffDirectory::serialize<uint32_t>() const;
template std::string TiffDirectory::serialize<uint64_t>() const;

}  // namespace wavelane::pictures
