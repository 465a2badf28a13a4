// Hands a back end the tiles of a request, one by one, and keeps the record of what was wrong.
#pragma once

#include <memory>
#include <mutex>
#include <set>

#include "packets/packet_reader.hpp"
#include "plan/codestream.hpp"
#include "plan/tile_plan.hpp"

namespace wavelane {

class TileLoader {
 public:
  TileLoader(const Codestream& codestream, const Plan& plan, bool partial, BufferPool& pool,
             Budget& budget, Warnings& warnings);

  /// The next tile that has needed samples, or null after the last. One thread at a time.
  /// Its packets go to `log`, if one is given.
  std::shared_ptr<TilePlan> next(PacketLog* log = nullptr);

  /// Loads all tiles now, and keeps them for `next` to hand out again after each `rewind`.
  void keep_all();
  void rewind() { replayed_ = 0; }

  /// Throws, or with `partial` notes the tile. Thread-safe.
  void report_damaged_block(const TilePlan& tile, const Block& block);

  std::vector<uint32_t> incomplete_tiles() const {
    return {incomplete_.begin(), incomplete_.end()};
  }

 private:
  std::shared_ptr<TilePlan> load(uint32_t index, std::span<const TilePart> parts, PacketLog* log);
  std::optional<Error> read_blocks(TilePlan& tile, const Params& params, PacketLog* log,
                                   Warnings& warnings);
  void report(uint32_t tile, const Error& fault);

  const Codestream& codestream_;
  const TileIndex& index_;
  const Plan& plan_;
  bool partial_;
  BufferPool& pool_;
  Budget& budget_;
  Warnings& warnings_;
  Rect tiles_;
  uint64_t taken_ = 0;
  std::vector<std::shared_ptr<TilePlan>> kept_;
  size_t replayed_ = 0;
  WorkLimit work_;
  std::mutex mutex_;
  std::set<uint32_t> incomplete_;
};

}  // namespace wavelane
