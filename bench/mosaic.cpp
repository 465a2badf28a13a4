// Lays copies of the photo like bricks, so that no two fall alike on the grid of blocks.
#include "mosaic.hpp"

#include <fstream>
#include <iostream>

#include "codec.hpp"
#include "isolate.hpp"
#include "samples.hpp"
#include "workloads.hpp"

namespace wavelane::bench {
namespace {

namespace fs = std::filesystem;

class FileSink : public Sink {
 public:
  explicit FileSink(const fs::path& path) {
    out_.exceptions(std::ios::failbit | std::ios::badbit);
    out_.open(path, std::ios::binary);
  }

  void write(std::span<const uint8_t> bytes) override {
    out_.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
  }
  void close() { out_.close(); }

 private:
  std::ofstream out_;
};

Shape shape_of(const Mosaic& mosaic) {
  const Channel channel{mosaic.width, mosaic.height, mosaic.band ? 15 : 8, false, Role::color};
  if (mosaic.band) return {{channel}, SampleType::u16, ColorSpace::gray};
  return {{channel, channel, channel}, SampleType::u8, ColorSpace::rgb};
}

void fill(const Mosaic& mosaic, const ImageView& photo, uint32_t first_row, const ImageView& out) {
  constexpr uint32_t kShift = 397;
  std::vector<int32_t> piece(photo.planes[0].width);
  std::vector<int32_t> row(mosaic.width);
  for (uint32_t y = 0; y < out.planes[0].height; ++y) {
    const uint32_t down = (first_row + y) % mosaic.period;
    const uint32_t course = down / photo.planes[0].height;
    for (size_t c = 0; c < out.planes.size(); ++c) {
      size_t along = size_t{course} * kShift % piece.size();
      uint32_t from = down;
      for (auto next = row.begin(); next != row.end(); along = 0, from += kShift) {
        load_row(photo.planes[c], from % photo.planes[c].height, piece.data());
        const auto count =
            std::min<ptrdiff_t>(std::ssize(piece) - ptrdiff_t(along), row.end() - next);
        next = std::transform(&piece[along], &piece[along] + count, next,
                              [&](int32_t value) { return mosaic.band ? 13 * value : value; });
      }
      store_row(row.data(), out.planes[c], y);
    }
  }
}

class MosaicRows : public RowSource {
 public:
  MosaicRows(const Mosaic& mosaic, const fs::path& pictures)
      : mosaic_(mosaic), photo_(load_picture({"photo", pictures / "photo.jpg"})) {}

  void read(Rows rows, const ImageView& band) override {
    fill(mosaic_, photo_.view(), rows.first, band);
  }
  bool can_restart() const override { return true; }

 private:
  Mosaic mosaic_;
  Picture photo_;
};

}  // namespace

fs::path mosaic_file(const Mosaic& mosaic, const std::string& name, EncodeOptions options,
                     const fs::path& pictures, const fs::path& cache) {
  fs::path file = cache / ("mosaic " + std::to_string(mosaic.width) + "x" +
                           std::to_string(mosaic.height) + " " + name + ".j2c");
  if (exists(file)) return file;
  std::cerr << "Encoding " << file << '\n';
  create_directories(cache);
  const auto work = [&] {
    options.boxed = false;
    options.limits.max_memory = UINT64_MAX;
    MosaicRows rows(mosaic, pictures);
    const fs::path unfinished = fs::path(file) += ".part";
    FileSink sink(unfinished);
    Encoder().encode(shape_of(mosaic), rows, options, sink);
    sink.close();
    rename(unfinished, file);
  };
  require(run_isolated(work, 0, true), "Encoding a mosaic");
  return file;
}

}  // namespace wavelane::bench
