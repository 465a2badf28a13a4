// Decodes with FFmpeg's own decoder, not its wrapper of OpenJPEG.
extern "C" {
#include <libavcodec/avcodec.h>
#include <libavutil/pixdesc.h>
}

#include <memory>
#include <stdexcept>

#include "encode/peers.hpp"
#include "wavelane/wavelane.hpp"

namespace wavelane::test {
namespace {

template <class T>
auto own(T* object, void (*release)(T**)) {
  const auto deleter = [release](T* owned) { release(&owned); };
  return std::unique_ptr<T, decltype(deleter)>(object, deleter);
}

}  // namespace

writer::Pixels decode_with_ffmpeg(std::span<const uint8_t> file) {
  av_log_set_level(AV_LOG_QUIET);
  const AVCodec* codec = avcodec_find_decoder_by_name("jpeg2000");
  const auto context = own(avcodec_alloc_context3(codec), avcodec_free_context);
  const auto packet = own(av_packet_alloc(), av_packet_free);
  const auto frame = own(av_frame_alloc(), av_frame_free);
  if (avcodec_open2(context.get(), codec, nullptr) < 0 ||
      av_new_packet(packet.get(), int(file.size())) < 0) {
    throw std::runtime_error("FFmpeg has no JPEG 2000 decoder");
  }
  std::ranges::copy(file, packet->data);
  if (avcodec_send_packet(context.get(), packet.get()) < 0 ||
      avcodec_receive_frame(context.get(), frame.get()) < 0) {
    throw std::runtime_error("FFmpeg does not decode the file");
  }

  // It scales samples up to the depth of a pixel format, all but one, and makes them unsigned.
  const AVPixFmtDescriptor* format = av_pix_fmt_desc_get(AVPixelFormat(frame->format));
  const Image image = Image::open(file);
  writer::Pixels pixels;
  for (const ComponentInfo& component : image.info().components) {
    const int c = int(pixels.size());
    const int shift =
        frame->format == AV_PIX_FMT_YA16 ? 0 : format->comp[c].depth - component.precision;
    const int64_t lowest = component.is_signed ? -(1 << (component.precision - 1)) : 0;
    writer::Samples& samples =
        pixels.emplace_back(writer::Samples{{0, 0, component.width, component.height}});
    std::vector<uint16_t> row(component.width);
    for (int y = 0; y < int(component.height); ++y) {
      av_read_image_line(row.data(), const_cast<const uint8_t**>(frame->data), frame->linesize,
                         format, 0, y, c, int(row.size()), 0);
      for (const uint16_t value : row) samples.values.push_back(lowest + (value >> shift));
    }
  }
  return pixels;
}

}  // namespace wavelane::test
