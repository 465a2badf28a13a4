// Tall pictures, and sources and sinks that check how they are called.
#pragma once

#include <thread>

#include "streams/support.hpp"
#include "support/targets.hpp"
#include "wavelane/row_streams.hpp"

namespace wavelane::test {

inline bool same_bytes(const Picture& a, const Picture& b) {
  return std::ranges::equal(a.bytes(), b.bytes());
}

/// A slope with noise on it.
inline Picture textured(Shape shape, Random& random) {
  shape.sample_type = narrowest_type(shape.channels);
  Picture picture(shape, Layout::interleaved);
  for (size_t c = 0; c < shape.channels.size(); ++c) {
    const Plane& plane = picture.view().planes[c];
    const uint64_t mask = (uint64_t{1} << shape.channels[c].precision) - 1;
    visit(plane.type, [&]<class T>(T) {
      for (uint32_t y = 0; y < plane.height; ++y) {
        for (uint32_t x = 0; x < plane.width; ++x)
          *reinterpret_cast<T*>(plane.at(x, y)) = T((x + 3 * y + random.next() % 9) & mask);
      }
    });
  }
  return picture;
}

inline Picture textured(uint32_t width, uint32_t height, size_t channels = 3) {
  Random random(1);
  return textured({std::vector<Channel>(channels, {width, height, 8})}, random);
}

struct Tall {
  Picture picture;
  EncodeOptions options;
};

/// Many bands high, with any tiles, origins and subsampling.
inline Tall tall_picture(Random& random) {
  const auto draw = [&](int64_t low, int64_t high) { return uint32_t(random.between(low, high)); };
  EncodeOptions options{.ht = !random.one_in(4), .boxed = false, .levels = int(draw(2, 5))};
  const Area area = Area{0, 0, draw(24, 150), draw(400, 2200)}.moved(draw(0, 7), draw(0, 700));
  options.offset = {uint32_t(area.x0), uint32_t(area.y0)};
  if (random.one_in(2)) {
    options.tile = Size{draw(12, 90), random.one_in(2) ? draw(8, 150) : draw(150, 3000)};
    options.tile_offset = {0, options.offset.y - draw(0, std::min<int64_t>(area.y0, 7))};
  }
  if (random.one_in(4)) options.block = random.one_in(2) ? Size{8, 512} : Size{16, 16};
  if (random.one_in(3)) options.quality = 80;

  Shape shape;
  const bool subsampled = random.one_in(2);
  const int precision = random.one_in(3) ? 12 : 8;
  for (uint32_t c = draw(1, 5); c-- > 0;) {
    const Point step = subsampled ? Point{draw(1, 3), draw(1, 5)} : Point{1, 1};
    const Area own = area.sampled(step.x, step.y);
    options.subsampling.push_back(step);
    shape.channels.push_back({uint32_t(own.width()), uint32_t(own.height()), precision});
  }
  options.threads = int(draw(1, 4));
  return {textured(shape, random), options};
}

/// Fails the test unless it is used on the thread that made it, from top to bottom.
class InOrder {
 protected:
  void check(Rows rows) {
    EXPECT_EQ(std::this_thread::get_id(), thread_);
    EXPECT_EQ(rows.first, std::exchange(next, rows.end));
    EXPECT_GT(rows.end, rows.first);
  }

 public:
  uint32_t next = 0;

 private:
  std::thread::id thread_ = std::this_thread::get_id();
};

class PictureSource : public RowSource, public InOrder {
 public:
  explicit PictureSource(const Picture& picture, bool restarts = true)
      : picture_(picture), restarts_(restarts) {}

  void read(Rows rows, const ImageView& band) override {
    if (restarts_ && next == row_count(picture_.shape())) next = 0;
    check(rows);
    copy_band(band_of(picture_.view(), rows), band);
  }
  bool can_restart() const override { return restarts_; }

 private:
  const Picture& picture_;
  bool restarts_;
};

class PictureSink : public RowSink, public InOrder {
 public:
  explicit PictureSink(const Shape& shape, Layout layout = Layout::interleaved)
      : picture(shape, layout) {}

  void write(Rows rows, const ImageView& band) override {
    check(rows);
    copy_band(band, band_of(picture.view(), rows));
  }

  Picture picture;
};

class ByteSink final : public Sink {
 public:
  void write(std::span<const uint8_t> more) override {
    EXPECT_EQ(std::this_thread::get_id(), thread_);
    bytes.insert(bytes.end(), more.begin(), more.end());
  }

  Bytes bytes;

 private:
  std::thread::id thread_ = std::this_thread::get_id();
};

/// Cuts a picture's rows into bands of any heights, and gives each band's view to `pass`.
template <class Pass>
void in_random_bands(const Picture& picture, Random& random, Pass&& pass) {
  const uint32_t total = row_count(picture.shape());
  for (Rows rows; rows.end < total;) {
    const auto count = uint32_t(random.between(0, random.one_in(2) ? 3 : 400));
    rows = {rows.end, std::min(total, rows.end + count)};
    pass(band_of(picture.view(), rows));
  }
}

}  // namespace wavelane::test
