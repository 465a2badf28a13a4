// How the library reports failures and leniencies.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "wavelane/export.h"

namespace wavelane {

enum class ErrorKind {
  invalid,      ///< The input is damaged or not JPEG 2000, or the request does not fit it.
  truncated,    ///< The input ends before the data that the request needs.
  unsupported,  ///< The input is valid, but uses a feature outside Parts 1 and 15.
  limit,        ///< One of the `Limits` would be passed.
  memory,       ///< The system refused an allocation.
  io,           ///< Reading or writing failed.
  device,       ///< The named device is absent, or failed.
  cancelled,    ///< The caller's progress callback, or its `Source`, gave up.
};

WAVELANE_API std::string_view name(ErrorKind kind);

/// The exception that every call of the C++ API throws. `what()` gives the cause in words.
class WAVELANE_API Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& cause, std::optional<uint64_t> offset = {});

  ErrorKind kind() const noexcept { return kind_; }
  /// Where in the input the fault shows, in bytes, if it has a place.
  std::optional<uint64_t> offset() const noexcept { return offset_; }

 private:
  ErrorKind kind_;
  std::optional<uint64_t> offset_;
};

/// A breach of the standard that does not change the pixels. `strict` turns it into an error.
struct Warning {
  std::string message;
  uint64_t offset = 0;
};

/// Bounds on what one call may use. A call that would pass one fails with `ErrorKind::limit`.
struct Limits {
  uint64_t max_memory = uint64_t{8} << 30;     ///< Bytes that the library allocates, on any device.
  uint64_t max_samples = uint64_t{1} << 37;    ///< Output samples, counting every channel.
  uint64_t max_box_size = uint64_t{64} << 20;  ///< Bytes in one metadata box.
  uint32_t max_box_depth = 32;                 ///< Boxes nested in boxes.
  /// For `Image::open`: bytes that the image keeps of where its packets and blocks are. Past this
  /// it forgets what it used longest ago, and nothing fails.
  uint64_t max_index = uint64_t{256} << 20;
};

}  // namespace wavelane
