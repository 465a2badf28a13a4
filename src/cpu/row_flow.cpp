// Sizes the band, and follows its rows.
#include "cpu/row_flow.hpp"

#include "cpu/kernels.hpp"
#include "cpu/window.hpp"
#include "plan/row_output.hpp"

namespace wavelane {
namespace {

constexpr int64_t kRenderWidth = 2048;
constexpr uint64_t kLeastPieceHeight = 16;
constexpr uint64_t kLeastPieceSamples = 3 << 16;
constexpr uint64_t kSamplesAhead = 1536;  // Across a row of strips, for each further thread.

}  // namespace

RowFlow::RowFlow(const DecodeJob& job, Isa isa, int threads)
    : job_(job),
      isa_(isa),
      map_(job.plan, job.rows != nullptr ? job.rows->total() : uint32_t(job.plan.picture.height())),
      delivers_(job.rows != nullptr && job.rows->delivers()),
      finishes_(!job.plan.is_direct() || job.rows->converts()) {
  // Further threads fill further rows of strips, while one is on its way out. Most threads have
  // blocks to decode, and rows that wait for the caller gain nothing from being early.
  const uint64_t row_samples = job.plan.sample_count() / std::max(map_.total(), 1U) + 1;
  const uint64_t ahead =
      ((threads - 1) * kSamplesAhead * (delivers_ ? 1 : 2) + row_samples - 1) / row_samples;
  capacity_ = map_.stretch() * (kTallestStrip + ahead * kStripHeight);
  piece_height_ = std::max(kLeastPieceHeight, kLeastPieceSamples / row_samples);

  if (job.rows != nullptr) job.rows->reserve(capacity_);
  if (job.plan.is_direct()) return;
  components_.emplace(job.plan.component_shape(job.size), Layout::planar, job.pool, job.budget,
                      map_.total());
  // A component's first row may stand for more than its share of the picture.
  components_->reserve(capacity_ + 2 * map_.stretch());
}

std::vector<Plane> RowFlow::planes() const {
  return components_ ? components_->view().planes : job_.plan.component_planes(job_.out);
}

bool RowFlow::set_decoded(uint32_t row) {
  if (row <= decoded_) return false;
  decoded_ = row;
  return true;
}

std::optional<Rows> RowFlow::take_piece() {
  const uint64_t end =
      std::min({uint64_t{decoded_}, released_ + capacity_, taken_ + piece_height_});
  if (!finishes_ || end <= taken_) return std::nullopt;
  pieces_.insert(taken_);
  return Rows{std::exchange(taken_, uint32_t(end)), uint32_t(end)};
}

void RowFlow::finish(Rows piece, Scratch& scratch) const {
  const Rect& picture = job_.plan.picture;
  if (components_) {
    job_.profile.time("render", [&] {
      for (int64_t x = picture.x0; x < picture.x1; x += kRenderWidth) {
        const Rect part{x, picture.y0 + piece.first, x + kRenderWidth, picture.y0 + piece.end};
        kRenderKernels[size_t(isa_)](job_.plan, components_->view().planes, part & picture,
                                     job_.out, scratch);
      }
    });
  }
  if (job_.rows != nullptr && job_.rows->converts()) job_.rows->convert(piece);
}

void RowFlow::set_finished(Rows piece) {
  pieces_.erase(piece.first);
  if (!delivers_) released_ = finished();
}

void RowFlow::deliver(Rows rows) const { job_.rows->deliver(rows); }

uint32_t RowFlow::finished() const {
  if (!finishes_) return uint32_t(std::min<uint64_t>(decoded_, released_ + capacity_));
  return pieces_.empty() ? taken_ : *pieces_.begin();
}

}  // namespace wavelane
