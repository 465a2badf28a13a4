// What the benchmark asks of a decoder that shows windows of a large file.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "wavelane/wavelane.hpp"

namespace wavelane::bench {

/// A handle on a bare codestream, for one thread. It throws if it refuses a window.
class Viewer {
 public:
  Viewer() = default;
  Viewer(const Viewer&) = delete;
  Viewer& operator=(const Viewer&) = delete;
  virtual ~Viewer() = default;

  /// `region` is at full resolution. The pixels last until the next call.
  virtual ImageView view(const Region& region) = 0;
};

using ViewerMaker =
    std::function<std::unique_ptr<Viewer>(const std::filesystem::path& file, int reduce)>;

template <class Adapter, class... Settings>
ViewerMaker viewer(Settings... settings) {
  return [=](const std::filesystem::path& file, int reduce) {
    return std::make_unique<Adapter>(file, reduce, settings...);
  };
}

}  // namespace wavelane::bench
