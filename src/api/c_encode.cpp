// The C ABI of encoding and recoding.
#include "api/c_encode_options.hpp"
#include "api/c_support.hpp"
#include "wavelane/encode.hpp"

struct wavelane_encoder {
  wavelane::Encoder encoder;
  std::unique_ptr<wavelane::EncodedView> report;
};

namespace wavelane {
namespace {

/// Gathers the library's small pieces, so that a callback may make a system call for each of its
/// own.
class CallbackSink final : public Sink {
 public:
  CallbackSink(wavelane_write callback, void* user) : callback_(callback), user_(user) {}

  void write(std::span<const uint8_t> bytes) override {
    constexpr size_t kBufferSize = size_t{64} << 10;
    if (buffer_.size() + bytes.size() > kBufferSize) flush();
    if (bytes.size() >= kBufferSize) return pass_on(bytes);
    buffer_.insert(buffer_.end(), bytes.begin(), bytes.end());
  }

  void flush() {
    if (!buffer_.empty()) pass_on(buffer_);
    buffer_.clear();
  }

 private:
  void pass_on(std::span<const uint8_t> bytes) const {
    const wavelane_status status = callback_(user_, bytes.data(), bytes.size());
    if (status != WAVELANE_OK)
      fail(callback_failure(status), "the write callback returned status ", status);
  }

  wavelane_write callback_;
  void* user_;
  std::vector<uint8_t> buffer_;
};

/// `code` takes an encoder, and a sink if there is a callback.
template <class Code>
wavelane_status run(wavelane_encoder* encoder, wavelane_write write, void* user,
                    wavelane_error* error, const Code& code) {
  return status_of(error, [&] {
    // The input may be the bytes of the last report, so those live until this call ends.
    const auto last = std::move(required(encoder, "encoder")->report);
    Encoded encoded;
    if (write == nullptr) {
      encoded = code(encoder->encoder);
    } else {
      CallbackSink sink(write, user);
      encoded.report = code(encoder->encoder, sink);
      sink.flush();
    }
    encoder->report = std::make_unique<EncodedView>(std::move(encoded));
  });
}

}  // namespace
}  // namespace wavelane

using namespace wavelane;

wavelane_status wavelane_encoder_create(wavelane_encoder** encoder, wavelane_error* error) {
  return create(encoder, error, [] { return new wavelane_encoder; });
}

void wavelane_encoder_free(wavelane_encoder* encoder) { delete encoder; }

wavelane_status wavelane_encode_packed(wavelane_encoder* encoder, const wavelane_picture* picture,
                                       const wavelane_encode_options* options, const void* buffer,
                                       size_t size, wavelane_write write, void* user,
                                       wavelane_error* error) {
  return run(encoder, write, user, error, [&](Encoder& coder, auto&... sink) {
    const Shape shape = to_shape(picture);
    // A view cannot say that it is only read.
    const ImageView view = to_view(shape, to_enum(picture->layout, Layout::planar, "layout"),
                                   const_cast<void*>(buffer), size);
    return coder.encode(shape, view, to_options(options), sink...);
  });
}

wavelane_status wavelane_encode_planes(wavelane_encoder* encoder, const wavelane_picture* picture,
                                       const wavelane_encode_options* options,
                                       const wavelane_plane* planes, size_t plane_count,
                                       wavelane_write write, void* user, wavelane_error* error) {
  return run(encoder, write, user, error, [&](Encoder& coder, auto&... sink) {
    return coder.encode(to_shape(picture), to_view(planes, plane_count), to_options(options),
                        sink...);
  });
}

wavelane_status wavelane_recode(wavelane_encoder* encoder, const wavelane_image* image,
                                const wavelane_recode_options* options, wavelane_write write,
                                void* user, wavelane_error* error) {
  return run(encoder, write, user, error, [&](Encoder& coder, auto&... sink) {
    return coder.recode(required(image, "image")->image, to_options(options), sink...);
  });
}

const wavelane_encode_report* wavelane_encoder_report(const wavelane_encoder* encoder) {
  return encoder != nullptr ? encoder->report.get() : nullptr;
}
