// The C ABI: checks arguments, calls the C++ API, and turns exceptions into statuses.
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <new>

#include "api/c_views.hpp"
#include "base/fail.hpp"
#include "wavelane/wavelane.h"
#include "wavelane/wavelane.hpp"

struct wavelane_image {
  explicit wavelane_image(wavelane::Image opened) : image(std::move(opened)), info(image.info()) {}

  wavelane::Image image;
  wavelane::InfoView info;
};

struct wavelane_decoder {
  wavelane::Decoder decoder;
  std::optional<wavelane::ReportView> report;
};

namespace wavelane {
namespace {

/// The size of the first release's options, which no caller's can be below.
constexpr size_t kLeastOptionsSize = offsetof(wavelane_options, max_samples) + sizeof(uint64_t);

constexpr wavelane_options kDefaultOptions{.struct_size = sizeof(wavelane_options),
                                           .tile = -1,
                                           .color = WAVELANE_COLOR_PICTURE,
                                           .sample_type = WAVELANE_SAMPLE_AUTO,
                                           .max_box_depth = Limits{}.max_box_depth,
                                           .max_box_size = Limits{}.max_box_size,
                                           .max_memory = Limits{}.max_memory,
                                           .max_samples = Limits{}.max_samples};

wavelane_status describe(wavelane_error* error, wavelane_status status, const char* message,
                         std::optional<uint64_t> offset = {}) {
  if (error != nullptr) {
    *error = {status, offset.has_value(), offset.value_or(0)};
    std::snprintf(error->message, sizeof error->message, "%s", message);
  }
  return status;
}

/// Runs `action`, and lets no exception out.
template <class Action>
wavelane_status status_of(wavelane_error* error, const Action& action) noexcept {
  try {
    action();
    return describe(error, WAVELANE_OK, "");
  } catch (const Error& cause) {
    return describe(error, WAVELANE_INVALID + int(cause.kind()), cause.what(), cause.offset());
  } catch (const std::bad_alloc&) {
    return describe(error, WAVELANE_MEMORY, "out of memory");
  } catch (const std::exception& cause) {
    // What the standard library throws besides is a refused resource: a thread, a huge vector.
    return describe(error, WAVELANE_MEMORY, cause.what());
  } catch (...) {
    return describe(error, WAVELANE_CANCELLED, "the read callback threw an exception");
  }
}

template <class T>
T* required(T* pointer, const char* name) {
  if (pointer == nullptr) fail(ErrorKind::invalid, name, " is null");
  return pointer;
}

template <class T>
std::span<T> required(T* first, size_t count, const char* name) {
  return {count == 0 ? first : required(first, name), count};
}

/// Sets `*out` to what `make` returns, or to null if that fails.
template <class T, class Make>
wavelane_status create(T** out, wavelane_error* error, const Make& make) {
  return status_of(error, [&] {
    *required(out, "the pointer for the result") = nullptr;
    *out = make();
  });
}

template <class Enum>
Enum to_enum(int32_t value, Enum last, const char* name) {
  if (value < 0 || value > int(last)) fail(ErrorKind::invalid, "there is no ", name, " ", value);
  return Enum(value);
}

/// Gives defaults to fields that an older caller lacks. A newer caller's must be unused.
wavelane_options complete(const wavelane_options* given) {
  wavelane_options options = kDefaultOptions;
  if (given == nullptr) return options;
  if (given->struct_size < kLeastOptionsSize) {
    fail(ErrorKind::invalid, "the options were not set up by wavelane_options_init");
  }
  const std::span bytes(reinterpret_cast<const uint8_t*>(given), given->struct_size);
  const size_t known = std::min(bytes.size(), sizeof options);
  if (std::ranges::any_of(bytes.subspan(known), std::identity{})) {
    fail(ErrorKind::unsupported, "the options use a field from a later release");
  }
  std::memcpy(&options, given, known);
  return options;
}

Limits to_limits(const wavelane_options& in) {
  return {in.max_memory, in.max_samples, in.max_box_size, in.max_box_depth};
}

DecodeOptions to_options(const wavelane_options* given) {
  const wavelane_options in = complete(given);
  const auto components = required(in.components, in.component_count, "components");
  DecodeOptions out{.reduce = in.reduce,
                    .layers = in.layers,
                    .components = {components.begin(), components.end()},
                    .color = to_enum(in.color, Color::srgb, "color"),
                    .ycc = to_enum(in.ycc, Ycc::no, "ycc"),
                    .partial = in.partial,
                    .strict = in.strict,
                    .layout = to_enum(in.layout, Layout::planar, "layout"),
                    .threads = in.threads,
                    .device = to_enum(in.device, Device::metal, "device"),
                    .profile = in.profile,
                    .limits = to_limits(in)};
  if (const wavelane_region* region = in.region) {
    out.region = Region{region->x, region->y, region->width, region->height};
  }
  if (in.tile < -1 || in.tile > UINT32_MAX) fail(ErrorKind::invalid, "there is no tile ", in.tile);
  if (in.tile >= 0) out.tile = uint32_t(in.tile);
  if (in.sample_type != WAVELANE_SAMPLE_AUTO) {
    out.sample_type = to_enum(in.sample_type, SampleType::f32, "sample type");
  }
  return out;
}

class CallbackSource final : public Source {
 public:
  CallbackSource(wavelane_read callback, void* user, uint64_t size)
      : callback_(callback), user_(user), size_(size) {}

  uint64_t size() const override { return size_; }

  void read(uint64_t offset, std::span<uint8_t> out) const override {
    const wavelane_status status = callback_(user_, offset, out.data(), out.size());
    if (status == WAVELANE_OK) return;
    const bool known = status >= WAVELANE_INVALID && status <= WAVELANE_CANCELLED;
    fail_at(offset, known ? ErrorKind(status - WAVELANE_INVALID) : ErrorKind::io,
            "the read callback returned status ", status);
  }

 private:
  wavelane_read callback_;
  void* user_;
  uint64_t size_;
};

template <class MakeSource>
wavelane_status open_image(const wavelane_options* options, wavelane_image** image,
                           wavelane_error* error, const MakeSource& source) {
  return create(image, error, [&] {
    return new wavelane_image(Image::open(source(), to_limits(complete(options))));
  });
}

/// `output` gives the view to decode into, from the image and the options.
template <class Output>
wavelane_status decode_into(wavelane_decoder* decoder, const wavelane_image* image,
                            const wavelane_options* given, wavelane_error* error,
                            const Output& output) {
  return status_of(error, [&] {
    required(decoder, "decoder")->report.reset();
    const Image& opened = required(image, "image")->image;
    const DecodeOptions options = to_options(given);
    decoder->report.emplace(decoder->decoder.decode(opened, options, output(opened, options)));
  });
}

}  // namespace
}  // namespace wavelane

using namespace wavelane;

// The version is a string literal, so it is terminated.
const char* wavelane_version() { return version().data(); }

bool wavelane_is_jpeg2000(const void* start, size_t size) {
  return start != nullptr && is_jpeg2000({static_cast<const uint8_t*>(start), size});
}

wavelane_status wavelane_options_init(wavelane_options* options, size_t size) {
  if (options == nullptr || size < kLeastOptionsSize) return WAVELANE_INVALID;
  std::memset(options, 0, size);
  std::memcpy(options, &kDefaultOptions, std::min(size, sizeof kDefaultOptions));
  options->struct_size = size;
  return WAVELANE_OK;
}

wavelane_status wavelane_open_memory(const void* data, size_t size, const wavelane_options* options,
                                     wavelane_image** image, wavelane_error* error) {
  return open_image(options, image, error, [&] {
    return memory_source(required(static_cast<const uint8_t*>(data), size, "data"));
  });
}

wavelane_status wavelane_open_file(const char* path, const wavelane_options* options,
                                   wavelane_image** image, wavelane_error* error) {
  return open_image(options, image, error, [&] { return file_source(required(path, "path")); });
}

wavelane_status wavelane_open_reader(wavelane_read read, void* user, uint64_t size,
                                     const wavelane_options* options, wavelane_image** image,
                                     wavelane_error* error) {
  return open_image(options, image, error, [&] {
    return std::make_shared<const CallbackSource>(required(read, "read"), user, size);
  });
}

void wavelane_image_free(wavelane_image* image) { delete image; }

const wavelane_info* wavelane_image_info(const wavelane_image* image) {
  return image != nullptr ? &image->info : nullptr;
}

wavelane_status wavelane_image_shape(const wavelane_image* image, const wavelane_options* options,
                                     const wavelane_shape** shape, wavelane_error* error) {
  return create(shape, error, [&] {
    return new ShapeView(required(image, "image")->image.shape(to_options(options)));
  });
}

void wavelane_shape_free(const wavelane_shape* shape) {
  delete static_cast<const ShapeView*>(shape);
}

wavelane_status wavelane_decoder_create(wavelane_decoder** decoder, wavelane_error* error) {
  return create(decoder, error, [] { return new wavelane_decoder; });
}

void wavelane_decoder_free(wavelane_decoder* decoder) { delete decoder; }

wavelane_status wavelane_decode_packed(wavelane_decoder* decoder, const wavelane_image* image,
                                       const wavelane_options* options, void* buffer, size_t size,
                                       wavelane_error* error) {
  const auto output = [&](const Image& opened, const DecodeOptions& request) {
    const Shape shape = opened.shape(request);
    const uint64_t needed = packed_size(shape);
    if (size < needed) {
      fail(ErrorKind::invalid, "the buffer holds ", size, " bytes, and the output takes ", needed);
    }
    return packed_view(shape, request.layout, required(buffer, "buffer"));
  };
  return decode_into(decoder, image, options, error, output);
}

wavelane_status wavelane_decode_planes(wavelane_decoder* decoder, const wavelane_image* image,
                                       const wavelane_options* options,
                                       const wavelane_plane* planes, size_t plane_count,
                                       wavelane_error* error) {
  return decode_into(decoder, image, options, error, [&](const Image&, const DecodeOptions&) {
    ImageView view;
    for (const wavelane_plane& plane : required(planes, plane_count, "planes")) {
      view.planes.push_back({required(plane.data, "a plane's data"),
                             to_enum(plane.type, SampleType::f32, "sample type"), plane.width,
                             plane.height, plane.sample_stride, plane.row_stride});
    }
    return view;
  });
}

const wavelane_report* wavelane_decoder_report(const wavelane_decoder* decoder) {
  return decoder != nullptr && decoder->report ? &*decoder->report : nullptr;
}
