// Keeps entries in the order of their use.
#include "plan/index_cache.hpp"

namespace wavelane {

IndexCache::Claim::Claim(IndexCache& cache, const Key& key) : cache_(cache), key_(key) {
  std::unique_lock lock(cache.mutex_);
  cache.released_.wait(lock, [&] { return cache.claimed_.insert(key).second; });
}

IndexCache::Claim::~Claim() {
  const std::lock_guard lock(cache_.mutex_);
  cache_.claimed_.erase(key_);
  cache_.released_.notify_all();
}

std::shared_ptr<const void> IndexCache::find(const Key& key) {
  const std::lock_guard lock(mutex_);
  const auto place = places_.find(key);
  if (place == places_.end()) return nullptr;
  slots_.splice(slots_.begin(), slots_, place->second);
  return place->second->entry;
}

void IndexCache::put(const Key& key, std::shared_ptr<const void> entry, uint64_t size) {
  constexpr uint64_t kBookkeeping = 256;
  std::list<Slot> added{{key, std::move(entry), size + kBookkeeping}};
  std::list<Slot> dropped;  // Freed after the lock is.
  const std::lock_guard lock(mutex_);
  const auto drop = [&](std::list<Slot>::iterator slot) {
    size_ -= slot->size;
    places_.erase(slot->key);
    dropped.splice(dropped.end(), slots_, slot);
  };
  if (const auto old = places_.find(key); old != places_.end()) drop(old->second);
  if (added.front().size > capacity_) return;
  while (added.front().size > capacity_ - size_) drop(std::prev(slots_.end()));
  places_.emplace(key, added.begin());
  size_ += added.front().size;
  slots_.splice(slots_.begin(), added);
}

}  // namespace wavelane
