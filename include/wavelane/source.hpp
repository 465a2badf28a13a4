// Where compressed bytes come from.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "wavelane/export.h"

namespace wavelane {

/// The bytes from `begin` up to `end`.
struct ByteRange {
  uint64_t begin = 0;
  uint64_t end = 0;

  uint64_t size() const { return end - begin; }
  bool operator==(const ByteRange&) const = default;
};

/// Bytes by position. They are never modified and need no padding. Several threads may read at
/// once.
class WAVELANE_API Source {
 public:
  virtual ~Source() = default;

  virtual uint64_t size() const = 0;
  /// Fills all of `out` from `offset`, or throws an `Error`. The range lies within `size()`.
  virtual void read(uint64_t offset, std::span<uint8_t> out) const = 0;
  /// The bytes, if they are all in memory; the library then makes no copy of them.
  virtual const uint8_t* data() const { return nullptr; }
  /// Whether a read takes only microseconds. The library then makes more of them, to check more.
  virtual bool is_local() const { return data() != nullptr; }
};

/// Borrows `bytes`, which must outlive the source.
WAVELANE_API std::shared_ptr<const Source> memory_source(std::span<const uint8_t> bytes);
/// Takes ownership of `bytes`.
WAVELANE_API std::shared_ptr<const Source> memory_source(std::vector<uint8_t>&& bytes);
/// Opens a regular file, and keeps it open for the life of the source.
WAVELANE_API std::shared_ptr<const Source> file_source(const std::filesystem::path& path);

}  // namespace wavelane
