// nvJPEG2000's statuses, handles and sample types.
#pragma once

#include <nvjpeg2k.h>

#include <string>

#include "cuda/memory.hpp"
#include "wavelane/view.hpp"

namespace wavelane::bench {

inline void check(nvjpeg2kStatus_t status) {
  if (status != NVJPEG2K_STATUS_SUCCESS)
    throw std::runtime_error("status " + std::to_string(status));
}

/// Calls `create(arguments..., &handle)`, and ties the handle to `destroy`.
template <class Handle, class Status, class Create, class... Arguments>
Owner<Handle> own(Status (*destroy)(Handle), Create create, Arguments... arguments) {
  Handle handle = nullptr;
  check(create(arguments..., &handle));
  return {handle, destroy};
}

inline nvjpeg2kImageType_t pixel_type(SampleType type) {
  switch (type) {
    case SampleType::u8: return NVJPEG2K_UINT8;
    case SampleType::u16: return NVJPEG2K_UINT16;
    case SampleType::i16: return NVJPEG2K_INT16;
    default: throw std::runtime_error("it has no such sample type");
  }
}

}  // namespace wavelane::bench
