// All that is known of an opened file.
#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "api/pixel_grid.hpp"
#include "container/channels.hpp"
#include "plan/codestream.hpp"
#include "wavelane/options.hpp"

namespace wavelane {

struct ImageState {
  ImageState(std::shared_ptr<const Source> source, const Limits& limits);

  Budget budget;  ///< For the headers and the index, which outlive any one call.
  Charge charge;
  Container container;
  std::optional<Codestream> codestream;
  PictureChannels picture;
  PixelGrid grid;
  Info info;
  Span opening;  ///< It shows in the profile of the first decode.
  mutable std::atomic<bool> decoded = false;

  const ImageSize& size() const { return codestream->size(); }
};

}  // namespace wavelane
