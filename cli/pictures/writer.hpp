// Writes a picture file as its rows come.
#pragma once

#include <deque>

#include "pictures/output.hpp"
#include "pictures/pictures.hpp"

namespace wavelane::pictures {

struct WriteOptions {
  FileFormat format{};
  std::optional<Size> tiff_tile;  ///< Sides are multiples of 16. Strips by default.
  int threads = 0;                ///< 0 for all cores.
  Limits limits;
};

/// What one format does with the rows of one file, from top to bottom.
class BandWriter {
 public:
  virtual ~BandWriter() = default;

  virtual void write(const ImageView& band) = 0;
  virtual void finish() {}
};

/// Its files appear whole, on `commit`, or not at all. It borrows `shape` and `annotations`, which
/// have passed `check_writable`.
class PictureWriter final : public RowSink {
 public:
  PictureWriter(const Shape& shape, const Annotations& annotations,
                const std::filesystem::path& path, const WriteOptions& options);

  /// If not, all rows must come in one band.
  bool takes_bands() const;
  void write(Rows rows, const ImageView& band) override;
  void commit();

 private:
  std::unique_ptr<BandWriter> start(size_t index, OutputFile& file) const;

  const Shape& shape_;
  const Annotations& annotations_;
  WriteOptions options_;
  std::vector<std::filesystem::path> paths_;
  std::deque<OutputFile> files_;
  std::vector<std::unique_ptr<BandWriter>> writers_;
};

}  // namespace wavelane::pictures
