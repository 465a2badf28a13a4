// What the C ABI's ways to encode share: the encoder's handle, and the way to a write callback.
#pragma once

#include "api/c_encode_options.hpp"
#include "api/c_support.hpp"
#include "api/gathering_sink.hpp"
#include "wavelane/encode.hpp"

struct wavelane_encoder {
  wavelane::Encoder encoder;
  std::unique_ptr<wavelane::EncodedView> report;
};

namespace wavelane {

/// Its pieces are large enough for the callback to make a system call for each.
inline GatheringSink callback_sink(wavelane_write write, void* user) {
  return {size_t{64} << 10, [write, user](std::span<const uint8_t> bytes) {
            check_callback(write(user, bytes.data(), bytes.size()), "write");
          }};
}

/// `code` takes an encoder, and a sink if there is a callback.
template <class Code>
wavelane_status run_encoder(wavelane_encoder* encoder, wavelane_write write, void* user,
                            wavelane_error* error, const Code& code) {
  return status_of(error, [&] {
    // The input may be the bytes of the last report, so those live until this call ends.
    const auto last = std::move(required(encoder, "encoder")->report);
    Encoded encoded;
    if (write == nullptr) {
      encoded = code(encoder->encoder);
    } else {
      GatheringSink sink = callback_sink(write, user);
      encoded.report = code(encoder->encoder, sink);
      sink.flush();
    }
    encoder->report = std::make_unique<EncodedView>(std::move(encoded));
  });
}

}  // namespace wavelane
