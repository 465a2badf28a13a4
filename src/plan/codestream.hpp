// An opened codestream, which any number of decodes share.
#pragma once

#include <memory>

#include "codestream/part_finder.hpp"
#include "plan/index_cache.hpp"

namespace wavelane {

/// It is indexed as it is used, so that opening reads the main header alone.
class Codestream {
 public:
  /// `charge` covers the header, and later the list of tile-parts.
  Codestream(std::shared_ptr<const Source> source, MainHeader header, Charge& charge,
             uint64_t cache_size)
      : source_(std::move(source)),
        header_(std::move(header)),
        parts_(*source_, header_, charge),
        cache_(cache_size) {}

  const Source& source() const { return *source_; }
  const MainHeader& header() const { return header_; }
  const ImageSize& size() const { return header_.size; }

  PartFinder& parts() const { return parts_; }
  const TileIndex& tiles() const { return parts_.all(); }
  IndexCache& cache() const { return cache_; }

 private:
  std::shared_ptr<const Source> source_;
  MainHeader header_;
  mutable PartFinder parts_;
  mutable IndexCache cache_;
};

}  // namespace wavelane
