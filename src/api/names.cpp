// The names of the public enumerations, and the version.
#include <initializer_list>

#include "wavelane/encode_options.hpp"
#include "wavelane/wavelane.hpp"

namespace wavelane {
namespace {

// The names are string literals, so their views end in a null character.
template <class Enum>
std::string_view pick(Enum value, std::initializer_list<const char*> names) {
  return size_t(value) < names.size() ? names.begin()[size_t(value)] : "unknown";
}

}  // namespace

std::string_view version() { return WAVELANE_VERSION; }

std::string_view name(ErrorKind kind) {
  return pick(kind, {"invalid", "truncated", "unsupported", "limit", "memory", "io", "device",
                     "cancelled"});
}

std::string_view name(SampleType type) {
  return pick(type, {"u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "f32"});
}

std::string_view name(Format format) { return pick(format, {"codestream", "jp2", "jph", "jpx"}); }

std::string_view name(ColorSpace space) {
  return pick(space, {"unknown", "gray", "rgb", "ycc", "cmyk", "lab"});
}

std::string_view name(Progression order) {
  return pick(order, {"LRCP", "RLCP", "RPCL", "PCRL", "CPRL"});
}

std::string_view name(BlockCoder coder) { return pick(coder, {"classic", "ht", "mixed"}); }

std::string_view name(Device device) { return pick(device, {"auto", "cpu", "cuda", "metal"}); }

std::string_view name(Role role) {
  return pick(role, {"color", "alpha", "premultiplied_alpha", "other"});
}

std::string_view name(Preset preset) {
  return pick(preset, {"none", "dci-2k", "dci-4k", "imf", "imf-ht", "ndnp", "archive-master",
                       "archive-access", "iiif", "dicom-ht-rpcl", "sentinel2"});
}

std::string_view name(Method method) {
  return pick(method, {"copy", "packets", "coefficients", "pixels"});
}

}  // namespace wavelane
