// Code-blocks for a device to decode: their items, their bytes, and the launches.
#pragma once

#include <array>
#include <vector>

#include "base/budget.hpp"
#include "base/source_reader.hpp"
#include "gpu/recording.hpp"
#include "packets/block_table.hpp"

namespace wavelane::gpu {

/// The most bit-planes, counting an ROI shift, that the kernels take.
constexpr int kMostDevicePlanes = 31;

class BlockList {
 public:
  BlockList(Recording& recording, Charge& charge) : recording_(recording), charge_(charge) {}

  /// `item` says what the block is and where its samples go; the rest is filled in here.
  void add(BlockItem item, const BlockTable& table, const Block& block);

  /// Records the launches. Returns the blocks' damage flags in `kBands`, in the order of `add`.
  ByteRange seal(uint32_t group_capacity);

 private:
  struct Job {
    BlockItem item;
    const BlockTable* table;
    const Block* block;
  };

  void record(std::span<const Job> jobs, uint32_t group_capacity);
  static void write(std::span<const Job> jobs, uint8_t* items, uint8_t* input);

  Recording& recording_;
  Charge& charge_;
  std::vector<Job> jobs_;
  std::array<std::vector<BlockGroup>, 2> groups_;  ///< Classic, and HT.
};

}  // namespace wavelane::gpu
