// The memory budget of one call. Memory is charged to it before it is allocated.
#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

#include "base/fail.hpp"
#include "base/rect.hpp"

namespace wavelane {

class Budget {
 public:
  explicit Budget(uint64_t limit) : limit_(limit) {}

  uint64_t remaining() const { return limit_ - used_.load(std::memory_order_relaxed); }
  uint64_t peak() const { return peak_.load(std::memory_order_relaxed); }

 private:
  friend class Charge;

  void take(uint64_t bytes) {
    uint64_t used = used_.load(std::memory_order_relaxed);
    do {
      if (bytes > limit_ - used) {
        fail(ErrorKind::limit, "the job needs at least ", saturating_add(used, bytes),
             " bytes, which is over the memory limit of ", limit_);
      }
    } while (!used_.compare_exchange_weak(used, used + bytes, std::memory_order_relaxed));
    for (uint64_t most = peak(); most < used + bytes;) {
      if (peak_.compare_exchange_weak(most, used + bytes, std::memory_order_relaxed)) break;
    }
  }

  uint64_t limit_;
  std::atomic<uint64_t> used_{0};
  std::atomic<uint64_t> peak_{0};
};

/// A share of a budget, given back on destruction.
class Charge {
 public:
  Charge() = default;
  explicit Charge(Budget& budget, uint64_t bytes = 0) : budget_(&budget) { add(bytes); }
  Charge(Charge&& other) noexcept
      : budget_(other.budget_), bytes_(std::exchange(other.bytes_, 0)) {}
  Charge& operator=(Charge&& other) noexcept {
    std::swap(budget_, other.budget_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Charge() {
    if (bytes_ != 0) budget_->used_.fetch_sub(bytes_, std::memory_order_relaxed);
  }

  void add(uint64_t bytes) {
    if (bytes == 0) return;
    budget_->take(bytes);
    bytes_ += bytes;
  }

  /// Makes room for `count` more items in `vector`, charging for any growth first.
  template <class Vector>
  void reserve_more(Vector& vector, uint64_t count) {
    if (count <= vector.capacity() - vector.size()) return;
    const uint64_t capacity =
        std::max<uint64_t>(saturating_add(vector.size(), count), 2 * vector.capacity());
    add(saturating_mul(capacity - vector.capacity(), sizeof(typename Vector::value_type)));
    vector.reserve(capacity);
  }

  /// Appends `count` default items to `vector`, and returns the index of the first.
  template <class Vector>
  size_t grow(Vector& vector, uint64_t count) {
    reserve_more(vector, count);
    vector.resize(vector.size() + count);
    return vector.size() - count;
  }

 private:
  Budget* budget_ = nullptr;
  uint64_t bytes_ = 0;
};

}  // namespace wavelane
