// An opened codestream, which any number of decodes share.
#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "codestream/tile_index.hpp"

namespace wavelane {

class Codestream {
 public:
  /// `charge` covers the header, and later the index.
  Codestream(std::shared_ptr<const Source> source, MainHeader header, Charge& charge)
      : source_(std::move(source)), header_(std::move(header)), charge_(charge) {}

  const Source& source() const { return *source_; }
  const MainHeader& header() const { return header_; }
  const ImageSize& size() const { return header_.size; }

  /// Built on first use, so that opening reads the main header alone.
  const TileIndex& tiles() const {
    const std::lock_guard lock(mutex_);
    if (!tiles_) tiles_.emplace(*source_, header_, charge_);
    return *tiles_;
  }

 private:
  std::shared_ptr<const Source> source_;
  MainHeader header_;
  Charge& charge_;
  mutable std::mutex mutex_;
  mutable std::optional<TileIndex> tiles_;
};

}  // namespace wavelane
