// The public decoder.
#include "api/run_decode.hpp"
#include "api/workspace.hpp"
#include "base/guard.hpp"
#include "wavelane/wavelane.hpp"

namespace wavelane {

struct Decoder::State : Workspace {
  Report run(const ImageState& image, const DecodeOptions& options, const Request& request,
             const Outlet& out, uint64_t held) {
    Report report = run_decode(image, options, request, out,
                               backend(options.device, options.device_index), pool, held);
    note_device(options.device, report);
    return report;
  }
};

Decoder::Decoder() : state_(guard([] { return std::make_unique<State>(); })) {}
Decoder::Decoder(Decoder&&) noexcept = default;
Decoder& Decoder::operator=(Decoder&&) noexcept = default;
Decoder::~Decoder() = default;

Report Decoder::decode(const Image& image, const DecodeOptions& options, const ImageView& out) {
  return guard([&] {
    return state_->run(state_of(image), options, make_request(state_of(image), options), out, 0);
  });
}

Report Decoder::decode(const Image& image, const DecodeOptions& options, RowSink& out) {
  return guard([&] {
    return state_->run(state_of(image), options, make_request(state_of(image), options),
                       {out, options.layout}, 0);
  });
}

Picture Decoder::decode(const Image& image, const DecodeOptions& options) {
  return guard([&] {
    const Request request = make_request(state_of(image), options);
    Picture picture(request.shape, options.layout, options.limits);
    picture.report =
        state_->run(state_of(image), options, request, picture.view(), picture.bytes().size());
    return picture;
  });
}

Picture decode(const Image& image, const DecodeOptions& options) {
  return Decoder().decode(image, options);
}

}  // namespace wavelane
