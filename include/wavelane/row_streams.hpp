// Rows that the caller pulls from a decode, or pushes into an encode. See docs/streaming.md.
//
// Each object keeps its job on a thread of its own, which takes turns with the caller. Progress
// callbacks and sinks are still called on the caller's thread. One call at a time; after an error
// in the job, every further call throws it again. Destroying either midway abandons its job.
#pragma once

#include <memory>

#include "wavelane/encode.hpp"
#include "wavelane/rows.hpp"

namespace wavelane {

/// Copies samples between views whose planes have the same sizes and types, and any strides.
WAVELANE_API void copy_band(const ImageView& from, const ImageView& to);

class WAVELANE_API RowReader {
 public:
  explicit RowReader(const Image& image, const DecodeOptions& options = {});
  RowReader(RowReader&&) noexcept;
  RowReader& operator=(RowReader&&) noexcept;
  ~RowReader();

  const Shape& shape() const;
  /// How many rows have been read.
  uint32_t position() const;

  /// Fills `band` with as many of the next rows as its tallest plane has. Its planes have the
  /// shape's `sample_type`, and the sizes that `band_of` gives for those rows.
  void read(const ImageView& band);
  /// After the last row.
  const Report& report() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

class WAVELANE_API RowWriter {
 public:
  /// Options that need several passes make it keep all rows, or throw now if they would not fit.
  /// `out` must outlive it.
  RowWriter(const Shape& shape, const EncodeOptions& options, Sink& out);
  RowWriter(RowWriter&&) noexcept;
  RowWriter& operator=(RowWriter&&) noexcept;
  ~RowWriter();

  /// How many rows have been written.
  uint32_t position() const;

  /// Takes the next rows, in a band as for `RowReader::read`. It is not needed afterwards.
  void write(const ImageView& band);
  /// After the last row. Nothing goes to `out` before this.
  EncodeReport finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace wavelane
