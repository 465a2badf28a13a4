// The decoders and encoders that this build has.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "codec.hpp"

namespace wavelane::bench {

/// Wavelane first, then the installed peers.
std::vector<Contender> cpu_contenders();
/// The same for the GPU. Empty in a build without CUDA.
std::vector<Contender> gpu_contenders();

/// A peer's encoder. It writes a bare codestream with five levels, 64x64 blocks and one layer.
struct Encoder {
  std::string coder;  ///< "classic" or "ht".
  /// Lossless, or with the 9/7 wavelet at about `ratio`. Null if the peer is not installed.
  std::vector<uint8_t> (*encode)(const Picture& picture, std::optional<double> ratio) = nullptr;
};

std::vector<Encoder> encoders();

std::vector<uint8_t> openjpeg_encode(const Picture& picture, std::optional<double> ratio);
std::vector<uint8_t> openjph_encode(const Picture& picture, std::optional<double> ratio);

}  // namespace wavelane::bench
