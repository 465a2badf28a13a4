// Decodes one classic block with the word decoder that GPU lanes run.
#include "coding/classic_words.hpp"
#include "cpu/kernels.hpp"

namespace wavelane {

void decode_classic_single(const BlockJob& job, Scratch& scratch) {
  static constexpr ClassicTables kTables = make_classic_tables();
  const BlockCode& code = job.code;
  uint8_t* segments = scratch.take<uint8_t>(packed_size(*job.block, segment_count(code)));
  job.table->pack_segments(*job.block, segment_count(code), segments);

  WordLayout layout{};
  layout.add(code);
  uint32_t contexts[kContextCount];
  WordDecoder<1> decoder(&kTables, layout, 0, code, scratch.take<uint32_t>(layout.state_words()),
                         contexts);
  BlockSamples& out = *job.out;
  out.damaged = !decoder.decode(reinterpret_cast<const uint32_t*>(segments),
                                scratch.take<uint32_t>(job.block->bytes / 4 + 2));
  out.bits = uint8_t(stored_bits(code));
  std::fill_n(out.data, out.bytes(code), 0);
  out.visit([&](auto* samples) { decoder.store(samples, out.stride); });
}

}  // namespace wavelane
