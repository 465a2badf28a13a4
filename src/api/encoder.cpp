// The public encoder.
#include "api/recode.hpp"
#include "api/run_encode.hpp"
#include "api/vector_sink.hpp"
#include "api/workspace.hpp"
#include "base/guard.hpp"

namespace wavelane {

struct Encoder::State : Workspace {
  template <class Input>
  EncodeReport encode(const Shape& shape, Input& in, const EncodeOptions& options, Budget& budget,
                      Sink& out) {
    EncodeReport report = run_encode(
        shape, in, options, backend(options.device, options.device_index), pool, budget, out);
    note_device(options.device, report);
    return report;
  }

  EncodeReport recode(const Image& image, const RecodeOptions& options, Budget& budget, Sink& out) {
    EncodeReport report = run_recode(image, options, backend(options.device, options.device_index),
                                     pool, budget, out);
    note_device(options.device, report);
    return report;
  }
};

Encoder::Encoder() : state_(guard([] { return std::make_unique<State>(); })) {}
Encoder::Encoder(Encoder&&) noexcept = default;
Encoder& Encoder::operator=(Encoder&&) noexcept = default;
Encoder::~Encoder() = default;

EncodeReport Encoder::encode(const Shape& shape, const ImageView& in, const EncodeOptions& options,
                             Sink& out) {
  Budget budget(options.limits.max_memory);
  return guard([&] { return state_->encode(shape, in, options, budget, out); });
}

EncodeReport Encoder::encode(const Shape& shape, RowSource& in, const EncodeOptions& options,
                             Sink& out) {
  Budget budget(options.limits.max_memory);
  return guard([&] { return state_->encode(shape, in, options, budget, out); });
}

Encoded Encoder::encode(const Shape& shape, const ImageView& in, const EncodeOptions& options) {
  Budget budget(options.limits.max_memory);
  VectorSink sink(budget);
  EncodeReport report = guard([&] { return state_->encode(shape, in, options, budget, sink); });
  return {std::move(sink.bytes), std::move(report)};
}

Encoded Encoder::encode(const Shape& shape, RowSource& in, const EncodeOptions& options) {
  Budget budget(options.limits.max_memory);
  VectorSink sink(budget);
  EncodeReport report = guard([&] { return state_->encode(shape, in, options, budget, sink); });
  return {std::move(sink.bytes), std::move(report)};
}

EncodeReport Encoder::recode(const Image& image, const RecodeOptions& options, Sink& out) {
  Budget budget(options.limits.max_memory);
  return guard([&] { return state_->recode(image, options, budget, out); });
}

Encoded Encoder::recode(const Image& image, const RecodeOptions& options) {
  Budget budget(options.limits.max_memory);
  VectorSink sink(budget);
  EncodeReport report = guard([&] { return state_->recode(image, options, budget, sink); });
  return {std::move(sink.bytes), std::move(report)};
}

Encoded encode(const Picture& picture, const EncodeOptions& options) {
  return Encoder().encode(picture.shape(), picture.view(), options);
}

Encoded recode(const Image& image, const RecodeOptions& options) {
  return Encoder().recode(image, options);
}

}  // namespace wavelane
