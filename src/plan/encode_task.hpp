// Encodes as a back end sees them: one that goes in steps, and a batch of such.
#pragma once

#include <exception>
#include <memory>

#include "packets/assembler.hpp"
#include "plan/encode_job.hpp"
#include "wavelane/encode_options.hpp"

namespace wavelane {

enum class Need { survey, blocks, nothing };

/// The back end meets each need and calls `advance`, until there is none; then it takes the file.
/// The pixels are the same throughout, and so is all of the job but its steps, rules and ROI.
class EncodeTask {
 public:
  virtual ~EncodeTask() = default;

  virtual Need need() const = 0;
  virtual const EncodeJob& job() const = 0;
  /// Where a survey that is needed goes.
  virtual Survey& survey() = 0;
  virtual void advance() = 0;
  /// With its boxes. It borrows the blocks' bytes.
  virtual PreparedStream file() = 0;

  /// Whether it decodes its result to compare it. If not, it reads no pixel and no block's bytes,
  /// so those may be in a device's memory.
  virtual bool compares() const = 0;
  /// Gives it the pixels to compare with, where those of the job are not on the host.
  virtual void compare_with(ImageView pixels) = 0;
  /// For the profile: what its latest blocks were coded from.
  virtual void note_symbols(const SymbolCounts& counts) = 0;
};

struct FileBytes {
  std::shared_ptr<const uint8_t> data;  ///< It may outlive the back end.
  uint64_t size = 0;
};

/// The back end opens and closes each task once, many at a time, on threads of its own choosing.
class EncodeTasks {
 public:
  EncodeTasks(Budget& shared_budget, Profile& shared_profile)
      : budget(shared_budget), profile(shared_profile) {}
  virtual ~EncodeTasks() = default;

  virtual size_t size() const = 0;
  virtual uint64_t samples(size_t index) const = 0;
  /// The task may use `task_threads`. If this throws, it is still closed.
  virtual EncodeTask& open(size_t index, int task_threads) = 0;
  /// With its file, or the reason why there is none.
  virtual void close(size_t index, FileBytes file, const std::exception_ptr& error) noexcept = 0;

  Budget& budget;
  Profile& profile;
  int threads = 1;
  bool pixels_on_device = false;
  bool files_on_device = false;
  void* stream = nullptr;  ///< The caller's, whose commands so far may still write the pixels.
};

}  // namespace wavelane
