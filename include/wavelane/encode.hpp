// Encoding and recoding.
//
//   const wavelane::Encoded file = wavelane::encode(picture, {.ht = true, .targets = {20}});
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "wavelane/encode_options.hpp"
#include "wavelane/rows.hpp"
#include "wavelane/sink.hpp"
#include "wavelane/wavelane.hpp"

namespace wavelane {

struct Encoded {
  std::vector<uint8_t> bytes;
  EncodeReport report;
};

/// Keeps working memory and devices from one job to the next. One call at a time.
class WAVELANE_API Encoder {
 public:
  Encoder();
  Encoder(Encoder&&) noexcept;
  Encoder& operator=(Encoder&&) noexcept;
  ~Encoder();

  /// Encodes one plane of integers for each channel of `shape`, which also gives the colour space,
  /// ICC profile and density; its `sample_type` is not used. The planes are only read. Nothing goes
  /// to `out` until all coding and checking have succeeded.
  EncodeReport encode(const Shape& shape, const ImageView& in, const EncodeOptions& options,
                      Sink& out);
  Encoded encode(const Shape& shape, const ImageView& in, const EncodeOptions& options = {});
  /// The same bytes, from rows of `shape.sample_type`. The CPU holds only a band of them, unless
  /// the options need several passes and `in` cannot restart.
  EncodeReport encode(const Shape& shape, RowSource& in, const EncodeOptions& options, Sink& out);
  Encoded encode(const Shape& shape, RowSource& in, const EncodeOptions& options = {});

  /// Rewrites `image` by the least change that `options` allow, and keeps every box.
  EncodeReport recode(const Image& image, const RecodeOptions& options, Sink& out);
  Encoded recode(const Image& image, const RecodeOptions& options = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Each works with an encoder of its own.
WAVELANE_API Encoded encode(const Picture& picture, const EncodeOptions& options = {});
WAVELANE_API Encoded recode(const Image& image, const RecodeOptions& options = {});

}  // namespace wavelane
