// A decode's rows after their strips: rendered and converted on any thread, then delivered in
// order.
//
//   0 ... released ... finished ... taken ... decoded ... released + capacity
//         | to deliver | in pieces  | to take | strips may store here |
#pragma once

#include <optional>
#include <set>

#include "base/row_ring.hpp"
#include "cpu/isa.hpp"
#include "plan/backend.hpp"
#include "plan/row_map.hpp"

namespace wavelane {

/// Calls must not overlap, except those of `finish` and `deliver`.
class RowFlow {
 public:
  /// Without one, strips store straight into a whole picture, and that is all.
  static bool is_needed(const DecodeJob& job) {
    return job.rows != nullptr || !job.plan.is_direct();
  }

  RowFlow(const DecodeJob& job, Isa isa, int threads);

  const RowMap& map() const { return map_; }
  /// Where strips store each component.
  std::vector<Plane> planes() const;
  bool has_room_for(Rows rows) const { return rows.end <= released_ + capacity_; }
  bool done() const { return released_ == map_.total(); }

  /// No strip has more to store above `row`. Returns whether that is news.
  bool set_decoded(uint32_t row);

  std::optional<Rows> take_piece();
  void finish(Rows piece, Scratch& scratch) const;
  void set_finished(Rows piece);

  bool delivers() const { return delivers_; }
  /// Empty if there are none.
  Rows deliverable() const { return {released_, delivers_ ? finished() : released_}; }
  void deliver(Rows rows) const;
  void set_delivered(Rows rows) { released_ = rows.end; }

 private:
  uint32_t finished() const;

  const DecodeJob& job_;
  Isa isa_;
  RowMap map_;
  std::optional<RowRing> components_;  ///< Unless the plan is direct.
  bool delivers_;
  bool finishes_;  ///< Whether there is anything to render or convert.
  uint64_t capacity_ = 0;
  uint64_t piece_height_ = 0;

  uint32_t decoded_ = 0;
  uint32_t taken_ = 0;
  std::set<uint32_t> pieces_;  ///< The first row of each that is being finished.
  uint32_t released_ = 0;
};

}  // namespace wavelane
