// What an image remembers of its tiles and precincts from one decode to the next.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <tuple>

namespace wavelane {

/// Thread-safe. Past its capacity it drops what was used longest ago. Entries never change, and one
/// that is dropped lives as long as a decode holds it.
class IndexCache {
 public:
  /// Each goes with one type of entry.
  enum class Kind : uint8_t { headers, map, listed_precinct, walked_precinct };

  struct Key {
    uint64_t last_part = 0;  ///< These three name a tile, and what was taken for its data.
    uint32_t parts = 0;
    bool listed = false;
    Kind kind = Kind::headers;
    uint32_t resolution = 0;
    uint64_t precinct = 0;

    auto fields() const { return std::tie(last_part, parts, listed, kind, resolution, precinct); }
    bool operator<(const Key& other) const { return fields() < other.fields(); }
  };

  explicit IndexCache(uint64_t capacity) : capacity_(capacity) {}

  /// The entry for `key` if `suffices(entry)`. Otherwise it is replaced by `make(entry or null)`,
  /// which runs under no lock. Only threads that need the same new entry wait for it.
  template <class Entry, class Suffices, class Make>
  std::shared_ptr<const Entry> get(const Key& key, const Suffices& suffices, const Make& make) {
    auto entry = std::static_pointer_cast<const Entry>(find(key));
    if (entry && suffices(*entry)) return entry;
    const Claim claim(*this, key);
    if (auto newer = std::static_pointer_cast<const Entry>(find(key)); newer && newer != entry) {
      if (suffices(*newer)) return newer;
      entry = std::move(newer);
    }
    entry = make(entry.get());
    put(key, entry, sizeof(Entry) + entry->memory());
    return entry;
  }

 private:
  class Claim {
   public:
    Claim(IndexCache& cache, const Key& key);
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

   private:
    IndexCache& cache_;
    Key key_;
  };

  struct Slot {
    Key key;
    std::shared_ptr<const void> entry;
    uint64_t size;
  };

  std::shared_ptr<const void> find(const Key& key);
  void put(const Key& key, std::shared_ptr<const void> entry, uint64_t size);

  uint64_t capacity_;
  std::mutex mutex_;
  std::condition_variable released_;
  std::set<Key> claimed_;
  std::list<Slot> slots_;  ///< The last to be used comes first.
  std::map<Key, std::list<Slot>::iterator> places_;
  uint64_t size_ = 0;
};

}  // namespace wavelane
