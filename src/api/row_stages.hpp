// The way from a back end's rows to the caller: through sRGB if need be, to planes or to a sink.
#pragma once

#include "api/request.hpp"
#include "api/srgb.hpp"
#include "base/profile.hpp"
#include "base/row_ring.hpp"
#include "plan/row_output.hpp"

namespace wavelane {

/// Whole planes, or else a sink.
struct Outlet {
  Outlet(const ImageView& view) : planes(&view) {}  // NOLINT(google-explicit-constructor)
  Outlet(RowSink& to, Layout band_layout, bool any_order = false)
      : sink(&to), layout(band_layout), concurrent(any_order) {}

  const ImageView* planes = nullptr;
  RowSink* sink = nullptr;
  Layout layout = Layout::interleaved;
  bool concurrent = false;  ///< The sink takes rows in any order, on any threads at once.
};

class RowStages final : public RowOutput {
 public:
  /// Without them, a back end stores straight into the outlet's planes.
  static bool are_needed(const Request& request, const Outlet& out) {
    return request.srgb || out.sink != nullptr;
  }

  RowStages(const Request& request, const Outlet& out, BufferPool& pool, Budget& budget,
            Profile& profile);

  /// Where the back end stores.
  const ImageView& view() const { return first().view(); }

  uint32_t total() const override { return first().total(); }
  void reserve(uint64_t rows) override;
  bool converts() const override { return srgb_ || out_.concurrent; }
  bool delivers() const override { return out_.sink != nullptr && !out_.concurrent; }
  void convert(Rows rows) override;
  void deliver(Rows rows) override;

 private:
  const RowRing& first() const { return source_ ? *source_ : *result_; }

  Outlet out_;
  Profile& profile_;
  std::optional<SrgbConverter> srgb_;
  std::optional<RowRing> source_;  ///< Before the conversion to sRGB.
  std::optional<RowRing> result_;  ///< For a sink.
};

}  // namespace wavelane
