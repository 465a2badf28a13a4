// The HT block encoder for each instruction set.
#include "cpu/ht/encoder.hpp"

namespace wavelane {
namespace {

std::unique_ptr<BlockEncoder> make_encoder(Scratch& store, BufferPool& pool, Budget& budget) {
  return std::make_unique<HtEncoder>(store, pool, budget);
}

}  // namespace

const PerIsa<EncoderMaker> kHtEncoders = {make_encoder, make_encoder, make_encoder,
                                          make_encoder, make_encoder, make_encoder};

}  // namespace wavelane
