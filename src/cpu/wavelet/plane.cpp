// Runs the codec's lifting on a strip of a caller's plane, through lines that it extends.
#include "cpu/kernels.hpp"
#include "cpu/plane_wavelet.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/wavelet/plane.cpp"
#include <hwy/foreach_target.h>

#include "cpu/wavelet/split-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavelane::HWY_NAMESPACE {
namespace {

template <class T>
class PlaneStrip {
 public:
  PlaneStrip(const PlaneLevel& level, Scratch& scratch)
      : level_(level),
        whole_(level.samples.rect),
        first_(whole_.x0 / 2 - kDelay<T>),
        end_(ceil_div(whole_.x1, 2) + kDelay<T>),
        count_(round_up(size_t(end_ - first_), kLanes<T>)),
        saved_(reinterpret_cast<Vec<T>*>(scratch.take_zeroed<T>(count_ * kSavedVectors<T>))) {
    for (T*& row : rows_) row = scratch.take_zeroed<T>(2 * count_);
    for (T*& line : lines_) line = scratch.take_zeroed<T>(count_);
  }

  /// Takes in a pair of rows, and gives out the one `kDelay` before if that is `wanted`.
  void analyse(int64_t pair, bool wanted) {
    load_row(2 * pair - 1, rows_[1]);
    load_row(2 * pair, rows_[0]);
    BandLines<T> out{};
    for (const Orientation band : {kLL, kHL, kLH, kHH}) {
      out.rows[band] = lines_[band];
      out.scales[band] = level_.job.gain(band);
    }
    Vec<T> unused = hn::Zero(Tag<T>());
    split_rows<T, false>(rows_[1], rows_[0], count_, saved_, out, unused);
    for (const Orientation band : {kLL, kHL, kLH, kHH}) {
      if (wanted)
        store(lines_[band], first_ - kDelay<T>, level_.bands[band], pair - kDelay<T>,
              is_lone_odd(whole_.x0, whole_.x1));
    }
  }

  void synthesise(int64_t pair, bool wanted) {
    for (const Orientation band : {kLL, kHL, kLH, kHH}) load_line(band, pair);
    lift_rows<T>({lines_[0], lines_[1], lines_[2], lines_[3]}, count_, saved_, rows_[0], rows_[1]);
    for (int i = 0; i < 2 && wanted; ++i)
      store(rows_[i], 2 * (first_ - kDelay<T>), level_.samples, 2 * (pair - kDelay<T>)+i, false);
  }

 private:
  // Fills `line` with the columns from `begin` to `end` of a row of `from`, or with zeros if that
  // is `kNoSample`. `source` gives the column that stands in for one outside it.
  template <class Source>
  static void load(const PlacedRect& from, int64_t y, int64_t begin, int64_t end, T* line,
                   const Source& source) {
    const Rect& rect = from.rect;
    if (y == kNoSample || rect.empty()) return void(std::fill(line, line + (end - begin), T{}));
    std::copy_n(from.at<T>(rect.x0, y), rect.width(), line + (rect.x0 - begin));
    for (int64_t x = begin; x < end; x = x + 1 == rect.x0 ? rect.x1 : x + 1)
      line[x - begin] = source(x) == kNoSample ? T{} : *from.at<T>(source(x), y);
  }

  static void scale(T* line, size_t count, T factor) {
    for (size_t x = 0; x < count; x += kLanes<T>)
      hn::Store(hn::Load(Tag<T>(), line + x) * hn::Set(Tag<T>(), factor), Tag<T>(), line + x);
  }

  static void store(T* line, int64_t begin, const PlacedRect& to, int64_t y, bool doubled) {
    const Rect& rect = to.rect;
    if (!rect.contains(rect.x0, y)) return;
    if (doubled) scale(line, rect.x1 - begin, 2);
    std::copy_n(line + (rect.x0 - begin), rect.width(), to.at<T>(rect.x0, y));
  }

  void load_row(int64_t y, T* row) const {
    load(level_.samples, extend(y, whole_.y0, whole_.y1), 2 * first_ - 1, 2 * end_ - 1, row,
         [&](int64_t x) { return extend(x, whole_.x0, whole_.x1); });
    if (is_lone_odd(whole_.y0, whole_.y1)) scale(row, 2 * count_, 2);
  }

  void load_line(Orientation band, int64_t pair) const {
    static_assert(kNoSample >> 1 == kNoSample);
    load(level_.bands[band], mirror(2 * pair + band / 2, whole_.y0, whole_.y1) >> 1, first_, end_,
         lines_[band],
         [&](int64_t x) { return mirror(2 * x + band % 2, whole_.x0, whole_.x1) >> 1; });
    if constexpr (!std::is_integral_v<T>) scale(lines_[band], count_, level_.job.gain(band));
  }

  const PlaneLevel& level_;
  Rect whole_;
  int64_t first_;  ///< The pairs of columns that are taken in.
  int64_t end_;
  size_t count_;
  Vec<T>* saved_;
  std::array<T*, 2> rows_{};  ///< Even and odd.
  std::array<T*, 4> lines_{};
};

template <class T>
void run(const PlaneLevel& level, int64_t first, int64_t end, Scratch& scratch) {
  PlaneStrip<T> strip(level, scratch);
  for (int64_t pair = first - kDelay<T>; pair < end + kDelay<T>; ++pair) {
    const bool wanted = pair - kDelay<T> >= first;
    level.job.forward ? strip.analyse(pair, wanted) : strip.synthesise(pair, wanted);
  }
}

void run_plane(const PlaneLevel& level, int64_t first, int64_t end, Scratch& scratch) {
  level.job.reversible() ? run<int32_t>(level, first, end, scratch)
                         : run<float>(level, first, end, scratch);
}

}  // namespace
}  // namespace wavelane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavelane {
const PerIsa<PlaneKernel> kPlaneKernels = WAVELANE_PER_ISA(run_plane);
}  // namespace wavelane
#endif
