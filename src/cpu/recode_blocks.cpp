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
          .last_plane = last_plane(code),
          .last_pass = last_pass(code),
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

    for_each_block(job_, [&](const RecodedBlock& block) {
      destinations_.push_back({BlockSamples(block.code), &block.to, block.style});
      Destination& to = destinations_.back();
      to.size = std::max<uint8_t>(to.size, 2);
      jobs_.push_back({block.code, &block.tile.table, &block.from, &to, &block.tile});
    });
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
