// Loads a small part of a tile by going straight to its packets, with the help of the image's
// cache.
//
// It only handles data that is in order. At any doubt it gives up, and the tile is read from its
// start by the packet reader, which alone knows the leniencies and the errors.
#pragma once

#include <optional>

#include "packets/precinct_index.hpp"
#include "plan/load_context.hpp"

namespace wavelane {

class TileSeeker {
 public:
  /// `parts` must not be empty.
  TileSeeker(const LoadContext& context, uint32_t index, std::span<const TilePart> parts,
             WorkLimit& work);

  /// Whether the request needs so little of a tile that seeking is the quicker way.
  static bool suits(const LoadContext& context, uint32_t index, std::span<const TilePart> parts);

  /// Call one of these, once. Each gives nothing on giving up.
  std::shared_ptr<TilePlan> load(Warnings& warnings);
  /// What `load` reads, once the cache has what this leaves in it.
  std::optional<std::vector<ByteRange>> ranges();

 private:
  struct KnownHeaders {
    TileHeaders headers;
    std::vector<Warning> warnings;

    uint64_t memory() const;
  };

  bool attempt(bool fetching);
  bool seek(bool fetching);
  bool open();
  void find_map(bool trust_lengths);
  std::shared_ptr<PacketMap> make_map(bool trust_lengths);
  bool covers(const PacketMap& map) const;
  void choose(const PacketId& precinct);
  void merge();
  void fetch();
  void read_packets();
  const PacketBytes& body_with(uint64_t offset) const;

  template <class Visit>
  void for_each_wanted(Visit&& visit) const;

  const LoadContext& context_;
  const Source& source_;
  std::span<const TilePart> parts_;
  WorkLimit& work_;
  IndexCache::Key key_;
  Charge charge_;

  std::shared_ptr<TilePlan> tile_;
  std::shared_ptr<const KnownHeaders> known_;
  Warnings warnings_;
  std::optional<Params> params_;
  uint32_t layers_ = 0;  ///< Those that are wanted.
  std::optional<BodyReader> input_;
  std::optional<PacketScanner> scanner_;
  std::shared_ptr<const PacketMap> map_;
  std::vector<PacketId> whole_;  ///< The precincts whose packets are fetched whole.
  std::vector<ByteRange> ranges_;
};

}  // namespace wavelane
