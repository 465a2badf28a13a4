// One decode on a given back end, from options to report.
#pragma once

#include "api/request.hpp"
#include "plan/backend.hpp"

namespace wavelane {

/// What a decode holds while a back end is at work on it. It borrows its arguments.
class Decoding {
 public:
  /// `pool` holds the tiles' bytes.
  Decoding(const ImageState& image, const DecodeOptions& options, const Request& request,
           BufferPool& pool, Budget& budget, Profile& profile);

  TileLoader& tiles() { return tiles_; }

  DecodeJob start(const ImageView& out, int threads, BufferPool& pool, Profile& profile);
  /// After the job has succeeded: completes the output, and reports on the data.
  Report finish(const ImageView& out, int threads, Profile& profile);
  /// After it has failed.
  void abandon() { samples_ = {}; }

 private:
  const ImageState& image_;
  const Request& request_;
  Budget& budget_;
  Warnings warnings_;
  TileLoader tiles_;
  Buffer samples_;  ///< The picture before its conversion to sRGB.
  ImageView picture_;
};

/// `held` is the memory that the call has already taken, for its output.
Report run_decode(const ImageState& image, const DecodeOptions& options, const Request& request,
                  const ImageView& out, Backend& backend, BufferPool& pool, uint64_t held = 0);

}  // namespace wavelane
