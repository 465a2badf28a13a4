// The samples of an opened picture file, which are read as they are asked for.
#pragma once

#include <bit>
#include <functional>
#include <memory>

#include "pictures/annotations.hpp"
#include "pictures/byte_stream.hpp"
#include "wavelane/wavelane.hpp"

namespace wavelane::pictures {

/// It may borrow the file's source.
class PictureRows : public RowSource {
 public:
  PictureRows(Shape stored, const Limits& limits);

  /// Reading twice takes longer than keeping a small picture, so only a large one offers it.
  bool can_restart() const override { return !is_small(); }
  bool is_small() const;

  /// All rows, interleaved unless they are held as planes. No other call may follow.
  virtual Picture load();
  /// Null unless the format had to be read whole.
  virtual const Picture* held() const { return nullptr; }

  const Shape shape;
  /// These two are complete after the last row.
  Report report;  ///< For JPEG 2000.
  Notes notes;

 protected:
  const Limits limits_;
};

using OpenPicture = std::unique_ptr<PictureRows>;

OpenPicture hold(Picture picture);

using EndCheck = std::function<Notes(ByteStream&)>;

/// Samples that lie as in memory from the stream's position on. `after` checks what follows them:
/// at once, or if they come through a pipe, when they have passed.
OpenPicture stored_rows(ByteStream stream, const Shape& shape, std::endian order,
                        const Limits& limits, EndCheck after = {});
OpenPicture decoded_rows(const Image& image, const DecodeOptions& options);

}  // namespace wavelane::pictures
