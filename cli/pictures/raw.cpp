// Samples with no header: read as the user describes them, and written little-endian.
#include "pictures/byte_stream.hpp"
#include "pictures/channels.hpp"
#include "pictures/formats.hpp"
#include "pictures/rows.hpp"
#include "pictures/text.hpp"

namespace wavelane::pictures {

Picture read_raw(const Source& source, const ReadOptions& options, Extras& extras) {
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
  return ByteStream(source).read_samples(shape, format.order, options.limits, format.layout);
}

void write_raw(const Picture& picture, OutputFile& file) {
  const Shape& shape = picture.shape();
  Storage storage{.bits = bits_in(shape.sample_type), .order = std::endian::little};
  if (has_like_sizes(shape)) return write_rows(picture, storage, file);
  for (size_t c = 0; c < shape.channels.size(); ++c) {
    storage.channel = c;
    write_rows(picture, storage, file);
  }
}

}  // namespace wavelane::pictures
