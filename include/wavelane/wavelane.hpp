// The C++ API of Wavelane, a JPEG 2000 and HTJ2K codec.
//
//   const auto image = wavelane::Image::open("scan.jp2");
//   const wavelane::Picture picture = wavelane::decode(image, {.reduce = 1});
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>

#include "wavelane/error.hpp"
#include "wavelane/info.hpp"
#include "wavelane/metadata.hpp"
#include "wavelane/options.hpp"
#include "wavelane/picture.hpp"
#include "wavelane/rows.hpp"
#include "wavelane/source.hpp"
#include "wavelane/view.hpp"

namespace wavelane {

WAVELANE_API std::string_view version();

/// Whether `start`, the first 12 bytes of a file or more, is how JPEG 2000 begins.
WAVELANE_API bool is_jpeg2000(std::span<const uint8_t> start);

struct ImageState;

/// An opened codestream, JP2, JPH or JPX file. Copies share it, and any number of threads may use
/// it.
class WAVELANE_API Image {
 public:
  /// Reads the boxes and the main header. The format is recognised by its bytes.
  static Image open(std::shared_ptr<const Source> source, const Limits& limits = {});
  static Image open(const std::filesystem::path& path, const Limits& limits = {});
  /// Borrows `bytes`, which must outlive the image.
  static Image open(std::span<const uint8_t> bytes, const Limits& limits = {});

  const Info& info() const;
  /// The channels that a decode with `options` gives. Reads nothing.
  Shape shape(const DecodeOptions& options = {}) const;
  /// The XML and UUID boxes as they hold for that picture: georeferencing is corrected for a
  /// region, tile or reduction, and GMLJP2 also becomes GeoJP2 where it can. `losses` is set to a
  /// warning for each thing that is neither here nor in the shape. Reads nothing.
  Metadata metadata(const DecodeOptions& options = {},
                    std::vector<Warning>* losses = nullptr) const;
  /// The bytes that a decode with `options` then reads, merged and in rising order, so that a
  /// `Source` can fetch them at once. To answer, it reads and remembers tile-part headers, and the
  /// packet headers that PLT does not spare. The source must still serve any other read: damage, a
  /// wrong TLM or PLT, or an index that was forgotten take more.
  std::vector<ByteRange> ranges(const DecodeOptions& options = {}) const;

 private:
  friend const ImageState& state_of(const Image& image) { return *image.state_; }
  explicit Image(std::shared_ptr<const ImageState> state) : state_(std::move(state)) {}

  std::shared_ptr<const ImageState> state_;
};

/// Keeps working memory and devices from one decode to the next. One call at a time.
class WAVELANE_API Decoder {
 public:
  Decoder();
  Decoder(Decoder&&) noexcept;
  Decoder& operator=(Decoder&&) noexcept;
  ~Decoder();

  /// Decodes into the caller's memory: one plane for each channel of `image.shape(options)`, of
  /// that size, and of a type that holds its values. After an error the planes' content is
  /// undefined.
  Report decode(const Image& image, const DecodeOptions& options, const ImageView& out);
  Picture decode(const Image& image, const DecodeOptions& options = {});
  /// The same samples, with only a band of them in memory. An error may follow some rows.
  Report decode(const Image& image, const DecodeOptions& options, RowSink& out);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Decodes with a decoder of its own.
WAVELANE_API Picture decode(const Image& image, const DecodeOptions& options = {});

}  // namespace wavelane
