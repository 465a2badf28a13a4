// A block is coded again as far as the same pass of the same plane. Both coders' propagation passes
// visit the same samples, given the same causal flag, so every sample keeps its bits and the plane
// that they end in. The bit that a decoder sets below that plane is therefore never coded.
//
// No block depends on another, so all of an image's are sorted together. A batch is coded straight
// after it is decoded, while its coefficients are in cache.
#include "cpu/recode_blocks.hpp"

#include <atomic>
#include <mutex>

#include "base/thread_pool.hpp"
#include "cpu/batches.hpp"
#include "cpu/plain.hpp"

namespace wavelane {
namespace {

// Reached from a job through its `out`.
struct Destination : BlockSamples {
  CodedBlock* block;
  uint8_t style;
};

BlockInput input_of(const BlockJob& job) {
  const BlockCode& code = job.code;
  const auto& to = static_cast<const Destination&>(*job.out);
  return {.samples = to.data,
          .stride = to.stride,
          .size = to.size,
          .width = code.width,
          .height = code.height,
          .orientation = code.orientation,
          .style = to.style,
          .fraction_bits = 0,
          .last_plane = uint8_t(code.first_plane - pass_depth(code.passes - 1)),
          .last_pass = pass_kind(code.passes - 1),
          .weight = 0,
          .out = to.block};
}

class BlockRecoder {
 public:
  BlockRecoder(const RecodeJob& job, Isa isa) : job_(job), isa_(isa), charge_(job.budget) {}

  void run(int threads, const std::function<std::unique_ptr<BlockEncoder>()>& make_encoder) {
    job_.profile.time("packets", [&] {
      list_blocks();
      batches_ = form_batches(jobs_, isa_, threads);
    });
    job_.profile.progress.begin("recode", jobs_.size());
    run_on_threads(threads, [&] {
      try {
        std::unique_lock lock(mutex_);
        const auto encoder = make_encoder();
        lock.unlock();
        work(*encoder);
      } catch (...) {
        taken_ = batches_.size();
        throw;
      }
    });
    job_.profile.progress.end();
  }

 private:
  void list_blocks() {
    uint64_t count = 0;
    for (const TilePlan* tile : job_.tiles) {
      if (tile == nullptr) continue;
      for (const Block& block : tile->table.blocks) count += block.passes > 0 ? 1 : 0;
    }
    charge_.reserve_more(jobs_, count);
    charge_.reserve_more(destinations_, count);

    auto from = job_.tiles.begin();
    for (CodedTile& to : job_.image.tiles) {
      if (const TilePlan* tile = *from++) {
        for (const Resolution& resolution : to.layout.resolutions)
          list_blocks(*tile, to, resolution);
      }
    }
  }

  void list_blocks(const TilePlan& from, CodedTile& to, const Resolution& resolution) {
    const uint32_t lowest = from.layout.components[resolution.component].first_resolution;
    const Resolution& old = from.layout.resolutions[lowest + resolution.index];
    const uint8_t style = to.layout.components[resolution.component].coding->style;
    for (uint32_t band = old.first_band; band < old.end_band(); ++band) {
      const BandBlocks& blocks = to.bands[resolution.first_band + band - old.first_band];
      for (int64_t row = blocks.cells.y0; row < blocks.cells.y1; ++row) {
        for (int64_t column = blocks.cells.x0; column < blocks.cells.x1; ++column) {
          const Block& block = from.table.blocks[from.table.bands[band].index_of(column, row)];
          if (block.passes == 0) continue;
          add_block(from, block, from.code_of(old, band, block, column, row),
                    to.blocks[blocks.index_of(column, row)], style);
        }
      }
    }
  }

  void add_block(const TilePlan& tile, const Block& block, BlockCode code, CodedBlock& out,
                 uint8_t style) {
    // The magnitudes are wanted as they were coded.
    code.roi_shift = 0;
    code.keep_half = false;
    destinations_.push_back({BlockSamples(code), &out, style});
    Destination& to = destinations_.back();
    to.size = std::max<uint8_t>(to.size, 2);
    jobs_.push_back({code, &tile.table, &block, &to, &tile});
  }

  void work(BlockEncoder& encoder) {
    Scratch scratch(job_.pool, job_.budget);
    std::vector<BlockInput> inputs;
    for (size_t index = taken_++; index < batches_.size(); index = taken_++) {
      scratch.reset();
      job_.profile.time("decode blocks", [&] { decode(batches_[index], scratch); });
      inputs.clear();
      for (const BlockJob& block : batches_[index]) {
        if (block.out->data != nullptr) inputs.push_back(input_of(block));
      }
      job_.profile.time("encode blocks", [&] { encoder.encode(inputs); });
      job_.profile.progress.advance(batches_[index].size());
    }
    job_.profile.time("encode blocks", [&] { encoder.finish(); });
  }

  void decode(std::span<const BlockJob> batch, Scratch& scratch) const {
    for (const BlockJob& block : batch) {
      BlockSamples& out = *block.out;
      out.data = scratch.take<uint8_t>(out.bytes(block.code) + BlockInput::kOverread * out.size);
    }
    decode_batch(batch, quickest_route(batch), isa_, scratch);
    for (const BlockJob& block : batch) {
      if (!block.out->damaged) continue;
      if (block.code.planes > PlainBlock::kMostBits) {
        fail_at(block.tile->offset_of(*block.block), ErrorKind::unsupported,
                "cannot code a block again: its ROI shift makes more than ", PlainBlock::kMostBits,
                " bit-planes");
      }
      job_.loader.report_damaged_block(*block.tile, *block.block);
    }
  }

  const RecodeJob& job_;
  Isa isa_;
  Charge charge_;
  std::vector<BlockJob> jobs_;
  std::vector<Destination> destinations_;  ///< It never grows past its reserve.
  std::vector<std::span<const BlockJob>> batches_;
  std::atomic<size_t> taken_ = 0;
  std::mutex mutex_;
};

}  // namespace

void recode_blocks(const RecodeJob& job, Isa isa, int threads,
                   const std::function<std::unique_ptr<BlockEncoder>()>& make_encoder) {
  BlockRecoder(job, isa).run(threads, make_encoder);
}

}  // namespace wavelane
