// The C ABI of encoding and recoding.
#include "api/c_encoder.hpp"

using namespace wavelane;

wavelane_status wavelane_encoder_create(wavelane_encoder** encoder, wavelane_error* error) {
  return create(encoder, error, [] { return new wavelane_encoder; });
}

void wavelane_encoder_free(wavelane_encoder* encoder) { delete encoder; }

wavelane_status wavelane_encode_packed(wavelane_encoder* encoder, const wavelane_picture* picture,
                                       const wavelane_encode_options* options, const void* buffer,
                                       size_t size, wavelane_write write, void* user,
                                       wavelane_error* error) {
  return run_encoder(encoder, write, user, error, [&](Encoder& coder, auto&... sink) {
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
  return run_encoder(encoder, write, user, error, [&](Encoder& coder, auto&... sink) {
    return coder.encode(to_shape(picture), to_view(planes, plane_count), to_options(options),
                        sink...);
  });
}

wavelane_status wavelane_recode(wavelane_encoder* encoder, const wavelane_image* image,
                                const wavelane_recode_options* options, wavelane_write write,
                                void* user, wavelane_error* error) {
  return run_encoder(encoder, write, user, error, [&](Encoder& coder, auto&... sink) {
    return coder.recode(required(image, "image")->image, to_options(options), sink...);
  });
}

const wavelane_encode_report* wavelane_encoder_report(const wavelane_encoder* encoder) {
  return encoder != nullptr ? encoder->report.get() : nullptr;
}
