// Wavelane as a contender: a reused decoder that writes interleaved pixels to the caller's memory.
#pragma once

#include "codec.hpp"

namespace wavelane::bench {

/// `Memory` is constructed from a size in bytes, and has `data()`.
template <class Memory>
class WavelaneCodec : public Codec {
 public:
  WavelaneCodec(const Job& job, Device device)
      : bytes_(job.bytes),
        options_{.color = Color::raw, .threads = job.threads, .device = device},
        memory_(packed_size(job.shape)),
        view_(packed_view(job.shape, Layout::interleaved, memory_.data())) {}

  void decode() override { decoder_.decode(Image::open(bytes_), options_, view_); }
  ImageView pixels() const override { return view_; }

 private:
  std::span<const uint8_t> bytes_;
  DecodeOptions options_;
  Memory memory_;
  ImageView view_;
  Decoder decoder_;
};

}  // namespace wavelane::bench
