// The public decoder, and its choice of device.
#include "api/run_decode.hpp"
#include "base/guard.hpp"
#include "cpu/cpu_backend.hpp"
#include "gpu/gpu_backend.hpp"
#include "gpu/platforms.hpp"
#include "wavelane/wavelane.hpp"

namespace wavelane {

struct Decoder::State {
  BufferPool pool;
  std::unique_ptr<Backend> cpu;
  std::unique_ptr<Backend> cuda;

  // Devices are opened on first use, so a caller that names no GPU touches none.
  Backend& backend(Device device) {
    switch (device) {
      case Device::automatic:
      case Device::cpu:
        if (!cpu) cpu = make_cpu_backend(chosen_isa());
        return *cpu;
      case Device::cuda:
        if (!cuda) cuda = gpu::make_backend(gpu::make_cuda_device());
        return *cuda;
      case Device::metal: break;
    }
    fail(ErrorKind::device, "this build has no ", name(device), " device");
  }

  Report run(const ImageState& image, const DecodeOptions& options, const Request& request,
             const ImageView& out, uint64_t held) {
    Report report = run_decode(image, options, request, out, backend(options.device), pool, held);
    const bool named = options.device != Device::automatic;
    report.device = named ? options.device : Device::cpu;
    // Starting CUDA takes longer than the CPU takes for any but a huge picture.
    report.device_note += named ? ", as asked" : ", which needs no start-up";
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
