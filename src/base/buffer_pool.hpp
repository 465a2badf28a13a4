// Working memory that is reused, because fresh pages cost more than decoding into them.
#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <vector>

#include "base/budget.hpp"

namespace wavelane {

/// Buffers start on a multiple of this, the widest vector, and can be read this far past their end.
constexpr size_t kAlignment = 64;

class BufferPool;

/// Uninitialised bytes that go back to their pool, and to their budget, on destruction.
class Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept;
  ~Buffer();

  uint8_t* data() const { return data_; }
  size_t size() const { return size_; }

 private:
  friend class BufferPool;

  BufferPool* pool_ = nullptr;
  uint8_t* data_ = nullptr;
  size_t size_ = 0;
  Charge charge_;
};

/// Thread-safe. It must outlive its buffers.
class BufferPool {
 public:
  BufferPool() = default;
  BufferPool(const BufferPool&) = delete;
  BufferPool& operator=(const BufferPool&) = delete;
  ~BufferPool();

  /// At least `size` bytes.
  Buffer take(uint64_t size, Budget& budget);

 private:
  friend class Buffer;
  void give_back(uint8_t* data, size_t size) noexcept;

  std::mutex mutex_;
  /// For each size, the first idle buffer. Each one begins with a pointer to the next.
  std::map<size_t, uint8_t*> idle_;
  size_t idle_bytes_ = 0;
};

/// One thread's temporary arrays, all released at once.
class Scratch {
 public:
  Scratch(BufferPool& pool, Budget& budget) : pool_(pool), budget_(budget) {}

  /// An aligned, uninitialised array, valid until `reset`.
  template <class T>
  T* take(size_t count) {
    const size_t size = round_up(count * sizeof(T), kAlignment);
    if (size > left_ || next_ == nullptr) open_buffer(size);
    left_ -= size;
    return reinterpret_cast<T*>(std::exchange(next_, next_ + size));
  }

  template <class T>
  T* take_zeroed(size_t count) {
    T* array = take<T>(count);
    std::fill_n(array, count, T{});
    return array;
  }

  void reset() {
    opened_ = 0;
    next_ = nullptr;
  }

 private:
  void open_buffer(size_t size);

  BufferPool& pool_;
  Budget& budget_;
  std::vector<Buffer> buffers_;
  size_t opened_ = 0;
  uint8_t* next_ = nullptr;
  size_t left_ = 0;
};

}  // namespace wavelane
