// The one place that knows which peers the build found.
#include "contenders.hpp"

#include <algorithm>

namespace wavelane::bench {
namespace {

Recoder through_pixels(const Job& job, const CodecMaker& decoder, const WriterMaker& encoder) {
  const Channel& first = job.shape.channels.front();
  const auto is_alike = [&](const Channel& other) {
    return other.width == first.width && other.height == first.height;
  };
  require(std::ranges::all_of(job.shape.channels, is_alike), "Encoding subsampled components");
  const std::shared_ptr<Codec> codec = decoder(job);
  const std::shared_ptr<Writer> writer = encoder.make({.shape = job.shape, .style = {.ht = true}});
  return [codec, writer] {
    codec->decode();
    writer->load(codec->pixels());
    return writer->write();
  };
}

}  // namespace

std::vector<Contender> cpu_contenders() {
  std::vector<Contender> list{wavelane_cpu()};
#ifdef HAVE_OPENJPEG
  list.push_back(openjpeg());
#endif
#ifdef HAVE_GROK
  list.push_back(grok());
#endif
#ifdef HAVE_OPENJPH
  list.push_back(openjph());
#endif
#ifdef HAVE_OPENHTJ2K
  list.push_back(openhtj2k());
#endif
  return list;
}

std::vector<Contender> recode_contenders() {
  std::vector<Contender> list{wavelane_cpu()};
  const std::optional<Contender> from = standard_peer(false);
  const std::optional<Contender> to = standard_peer(true);
  if (!from || !to) return list;
  const auto recoder = [decoder = from->configurations.front(),
                        encoder = to->encoding.configurations.front()](const Job& job) {
    return through_pixels(job, decoder, encoder);
  };
  list.push_back({.name = "OpenJPEG, then OpenJPH", .recoder = recoder});
  return list;
}

std::optional<Contender> standard_peer([[maybe_unused]] bool ht) {
#ifdef HAVE_OPENJPEG
  if (!ht) return openjpeg();
#endif
#ifdef HAVE_OPENJPH
  if (ht) return openjph();
#endif
  return std::nullopt;
}

}  // namespace wavelane::bench
