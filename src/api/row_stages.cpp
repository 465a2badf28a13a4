// Passes rows on in the pieces that their rings hold unbroken.
#include "api/row_stages.hpp"

namespace wavelane {
namespace {

template <class Visit>
void for_each_piece(const RowRing& ring, Rows rows, Visit&& visit) {
  for (Rows piece; rows.count() > 0; rows.first = piece.end) visit(piece = ring.unbroken(rows));
}

}  // namespace

RowStages::RowStages(const Request& request, const Outlet& out, BufferPool& pool, Budget& budget,
                     Profile& profile)
    : out_(out), profile_(profile) {
  if (request.srgb) {
    srgb_.emplace(request.srgb->source, request.srgb->selected);
    source_.emplace(request.srgb->source, Layout::planar, pool, budget);
  }
  if (out.sink != nullptr) result_.emplace(request.shape, out.layout, pool, budget);
}

void RowStages::reserve(uint64_t rows) {
  if (source_) source_->reserve(rows);
  if (result_) result_->reserve(rows);
}

void RowStages::convert(Rows rows) {
  if (srgb_) {
    // All channels are of one size, so the two rings wrap together.
    profile_.time("srgb", [&] {
      for_each_piece(*source_, rows, [&](Rows piece) {
        srgb_->convert(source_->band(piece),
                       result_ ? result_->band(piece) : band_of(*out_.planes, piece));
      });
    });
  }
  if (out_.concurrent) deliver(rows);
}

void RowStages::deliver(Rows rows) {
  for_each_piece(*result_, rows, [&](Rows piece) {
    profile_.time("write rows", [&] { out_.sink->write(piece, result_->band(piece)); });
  });
}

}  // namespace wavelane
