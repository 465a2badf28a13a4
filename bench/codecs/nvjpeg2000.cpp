// nvJPEG2000 as a contender, from pinned compressed bytes to pinned pixels.
#include <nvjpeg2k.h>

#include <cstring>
#include <deque>

#include "codecs/cuda_memory.hpp"

namespace wavelane::bench {
namespace {

using bench::check;

void check(nvjpeg2kStatus_t status) {
  if (status != NVJPEG2K_STATUS_SUCCESS) {
    throw std::runtime_error("nvJPEG2000 status " + std::to_string(status));
  }
}

template <class Handle>
using Owner = std::shared_ptr<std::remove_pointer_t<Handle>>;

/// Calls `create(arguments..., &handle)`, and ties the handle to `destroy`.
template <class Handle, class Status, class Create, class... Arguments>
Owner<Handle> own(Status (*destroy)(Handle), Create create, Arguments... arguments) {
  Handle handle = nullptr;
  check(create(arguments..., &handle));
  return {handle, destroy};
}

/// A stream that does not wait for the default one.
cudaError_t create_stream(cudaStream_t* stream) {
  return cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking);
}

nvjpeg2kImageType_t pixel_type(SampleType type) {
  switch (type) {
    case SampleType::u8: return NVJPEG2K_UINT8;
    case SampleType::u16: return NVJPEG2K_UINT16;
    case SampleType::i16: return NVJPEG2K_INT16;
    default: throw std::runtime_error("nvJPEG2000 has no such sample type");
  }
}

/// All that one decode in flight needs.
class Slot {
 public:
  Slot(nvjpeg2kHandle_t library, const Shape& shape, Layout layout)
      : library_(library),
        size_(packed_size(shape)),
        device_(size_),
        host_(size_),
        view_(packed_view(shape, layout, host_.data())) {
    // One channel, or channels of unlike sizes, are laid out planar whatever was asked.
    const auto sample_size = static_cast<ptrdiff_t>(size_of(shape.sample_type));
    require(layout == Layout::planar || view_.planes[0].sample_stride > sample_size,
            "Interleaving");
    // For interleaved output the library reads only the first pointer and pitch.
    for (const Plane& plane : packed_view(shape, layout, device_.data()).planes) {
      pointers_.push_back(plane.data);
      pitches_.push_back(plane.row_stride);
    }
    output_ = {pointers_.data(), pitches_.data(), pixel_type(shape.sample_type),
               static_cast<uint32_t>(pointers_.size())};
    check(nvjpeg2kDecodeParamsSetOutputFormat(params_.get(), layout == Layout::planar
                                                                 ? NVJPEG2K_FORMAT_PLANAR
                                                                 : NVJPEG2K_FORMAT_INTERLEAVED));
  }

  void start(std::span<const uint8_t> bytes) {
    check(nvjpeg2kStreamParse(library_, bytes.data(), bytes.size(), 0, 0, parsed_.get()));
    check(nvjpeg2kDecodeImage(library_, state_.get(), parsed_.get(), params_.get(), &output_,
                              stream_.get()));
    check(cudaMemcpyAsync(host_.data(), device_.data(), size_, cudaMemcpyDeviceToHost,
                          stream_.get()));
  }

  void wait() const { check(cudaStreamSynchronize(stream_.get())); }
  const ImageView& view() const { return view_; }

 private:
  nvjpeg2kHandle_t library_;
  size_t size_;
  DeviceMemory device_;
  PinnedMemory host_;
  ImageView view_;
  std::vector<void*> pointers_;
  std::vector<size_t> pitches_;
  nvjpeg2kImage_t output_{};
  Owner<cudaStream_t> stream_ = own(cudaStreamDestroy, create_stream);
  Owner<nvjpeg2kStream_t> parsed_ = own(nvjpeg2kStreamDestroy, nvjpeg2kStreamCreate);
  Owner<nvjpeg2kDecodeParams_t> params_ =
      own(nvjpeg2kDecodeParamsDestroy, nvjpeg2kDecodeParamsCreate);
  Owner<nvjpeg2kDecodeState_t> state_ =
      own(nvjpeg2kDecodeStateDestroy, nvjpeg2kDecodeStateCreate, library_);
};

/// Takes its slots in turn, so that with two the parsing of a frame overlaps the frame before.
class NvJpeg2000 : public Codec {
 public:
  NvJpeg2000(const Job& job, Layout layout, int slots) : size_(job.bytes.size()), input_(size_) {
    std::memcpy(input_.data(), job.bytes.data(), size_);
    for (int i = 0; i < slots; ++i) slots_.emplace_back(library_.get(), job.shape, layout);
  }

  void decode() override {
    Slot& slot = slots_[started_++ % slots_.size()];
    slot.wait();
    slot.start({static_cast<const uint8_t*>(input_.data()), size_});
  }

  void finish() override {
    for (const Slot& slot : slots_) slot.wait();
  }

  ImageView pixels() const override { return slots_.front().view(); }

 private:
  size_t size_;
  PinnedMemory input_;
  Owner<nvjpeg2kHandle_t> library_ = own(nvjpeg2kDestroy, nvjpeg2kCreateSimple);
  std::deque<Slot> slots_;
  size_t started_ = 0;
};

}  // namespace

Contender nvjpeg2000() {
  Contender contender{"nvJPEG2000 " + std::to_string(NVJPEG2K_VER_MAJOR) + "." +
                      std::to_string(NVJPEG2K_VER_MINOR)};
  for (const Layout layout : {Layout::planar, Layout::interleaved}) {
    for (const int slots : {1, 2}) {
      contender.configurations.push_back(configuration<NvJpeg2000>(layout, slots));
    }
  }
  return contender;
}

}  // namespace wavelane::bench
