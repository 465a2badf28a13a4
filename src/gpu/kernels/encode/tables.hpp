// The lookup tables of the block encoders, derived from the coders' rules.
#pragma once

#include "coding/classic_encoder_rules.hpp"
#include "coding/classic_tables.hpp"
#include "coding/ht_encoder_tables.hpp"

namespace wavelane::gpu {

struct alignas(4) SymbolTables {
  /// By orientation and by which neighbours count, from bit 0: left, right, up, down, diagonals.
  uint8_t zeros[4][256];
  /// For a positive sample. Indexed as `ClassicTables::sign_contexts`.
  uint8_t signs[256];
};

constexpr SymbolTables make_symbol_tables() {
  const ClassicTables classic = make_classic_tables();
  SymbolTables tables{};
  for (uint32_t near = 0; near < 256; ++near) {
    for (const Orientation orientation : {kLL, kHL, kLH, kHH}) {
      tables.zeros[orientation][near] =
          uint8_t(symbol(zero_context(orientation, std::popcount(near & 0x03),
                                      std::popcount(near & 0x0C), std::popcount(near & 0xF0))));
    }
    const int sign = classic.sign_contexts[near];
    tables.signs[near] = uint8_t(symbol(sign & 0x7F, sign >> 7));
  }
  return tables;
}

struct HtEncoderTables {
  static constexpr int kEntries = 8 * kQuadKinds;

  uint16_t codebooks[2][kEntries];
  /// Byte by byte: the bits and the length of the prefix, and those of the suffix.
  uint32_t residuals[32];
};

struct MelTable {
  MelStep steps[kMelLevels];
};

WL_FN constexpr uint32_t packed_residual(ResidualCode code) {
  return code.prefix.bits | code.prefix.length << 8 | code.suffix.bits << 16 |
         code.suffix.length << 24;
}

constexpr HtEncoderTables make_ht_encoder_tables() {
  HtEncoderTables tables{};
  for (size_t i = 0; i < 2; ++i)
    std::copy_n(kCodebooks[i].entries.begin(), HtEncoderTables::kEntries, tables.codebooks[i]);
  for (uint32_t u = 0; u < 32; ++u) tables.residuals[u] = packed_residual(residual_code(u));
  return tables;
}

}  // namespace wavelane::gpu
