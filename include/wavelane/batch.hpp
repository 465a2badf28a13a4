// Decodes many images in one call, to host or device memory. See docs/gpu.md.
//
//   wavelane::Batch batch(items, {.decode = {.device = Device::cuda}, .memory = Memory::device});
//   decoder.decode(batch);
//   for (const wavelane::BatchResult& result : batch.results()) ...
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "wavelane/wavelane.hpp"

namespace wavelane {

enum class Memory { host, device };

struct BatchItem {
  Image image;
  /// Each of these that is set takes the place of the batch's option.
  std::optional<Region> region{};
  std::optional<uint32_t> tile{};
  std::optional<int> reduce{};
  /// As for `Decoder::decode`, in the batch's kind of memory. With no planes, the item is packed
  /// into `Batch::data`.
  ImageView out{};
};

struct BatchOptions {
  /// For every item. The threads and the memory limit are shared between them.
  DecodeOptions decode{};
  Memory memory = Memory::host;  ///< Where the output is. Device memory makes `automatic` a GPU.
  /// For device memory: the `cudaStream_t` on which the batch takes its turn; null for the default.
  void* stream = nullptr;
  /// For float output, which becomes `sample * scale + offset`. Each list is empty, or has one
  /// value for all channels, or one for each.
  std::vector<float> scale{};
  std::vector<float> offset{};
};

struct BatchResult {
  std::optional<Error>
      error;       ///< Why the item failed. The content of its planes is then undefined.
  Shape shape;     ///< Known from the start.
  ImageView view;  ///< Where its samples go. Known from the first `submit`.
  /// Its warnings and incomplete tiles. The rest is in the batch's report.
  Report report;
};

class BatchState;

/// Images to decode together, and how each one fared. It can be decoded any number of times.
class WAVELANE_API Batch {
 public:
  /// Throws for options that can fit no item. What is wrong with one item is that item's error.
  explicit Batch(std::vector<BatchItem> items, BatchOptions options = {});

  /// Reads the items' packets now and keeps them, within the memory limit, so that no decode of
  /// this batch reads or parses anything.
  void prepare();

  /// In the order of the items.
  std::span<const BatchResult> results() const;
  /// The device, the profile and the peak memory of the latest decode.
  const Report& report() const;
  /// The samples of the items that came with no planes, one item after another, from the first
  /// `submit` to the end of the batch. Items of one shape make an array: NHWC, or if planar NCHW.
  void* data() const;

 private:
  friend const std::shared_ptr<BatchState>& state_of(const Batch& batch) { return batch.state_; }

  std::shared_ptr<BatchState> state_;
};

/// Keeps working memory and devices from one batch to the next. One call at a time.
class WAVELANE_API BatchDecoder {
 public:
  BatchDecoder();
  BatchDecoder(BatchDecoder&&) noexcept;
  BatchDecoder& operator=(BatchDecoder&&) noexcept;
  /// Waits first.
  ~BatchDecoder();

  /// Waits for the batch before, and then starts this one. A GPU may still be at work on return;
  /// with device memory, what the caller puts on the stream from then on sees the samples. Throws
  /// only if no item can be decoded, as when the device is absent.
  void submit(Batch& batch);
  /// Returns when the submitted batch is done, and its results are final.
  void wait();

  void decode(Batch& batch) {
    submit(batch);
    wait();
  }

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace wavelane
