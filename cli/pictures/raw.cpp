// Samples with no header: read as the user describes them, and written little-endian.
#include "pictures/byte_stream.hpp"
#include "pictures/channels.hpp"
#include "pictures/formats.hpp"
#include "pictures/rows.hpp"
#include "pictures/text.hpp"

namespace wavelane::pictures {

OpenPicture read_raw(const Source& source, const ReadOptions& options, Extras& extras) {
  const RawFormat& format = options.raw.value();
  Shape shape = uniform_shape(format.channel, format.count,
                              format.chroma_steps ? ColorSpace::ycc : ColorSpace::unknown);
  if (format.alpha) shape.channels.back().role = Role::alpha;
  if (const std::optional<Point> steps = format.chroma_steps) {
    extras.subsampling.assign(format.count, {1, 1});
    for (const size_t c : {1, 2}) {
      shape.channels[c].width = (format.channel.width - 1) / steps->x + 1;
      shape.channels[c].height = (format.channel.height - 1) / steps->y + 1;
      extras.subsampling[c] = *steps;
    }
  }
  if (source.size() != packed_size(shape)) {
    fail(ErrorKind::invalid, "the file has ", counted(source.size(), "byte"),
         ", but --raw describes ", packed_size(shape));
  }
  ByteStream stream(source);
  if (format.layout == Layout::interleaved && has_like_sizes(shape))
    return stored_rows(stream, shape, format.order, options.limits);
  return hold(stream.read_samples(shape, format.order, options.limits, format.layout));
}

StartedFile write_raw(const Shape& shape, OutputFile& file) {
  return write_rows(shape, {.bits = bits_in(shape.sample_type), .order = std::endian::little},
                    file);
}

}  // namespace wavelane::pictures
