#pragma once

#include <map>
#include <memory>
#include <mutex>

namespace riskcurve {

/// Remembers the results of a pure, costly function for all threads, so that the cells of a sweep share their tables.
template <class Key, class Value>
class Memo {
 public:
  template <class Make>
  std::shared_ptr<const Value> get(const Key& key, Make make) {
    std::unique_lock lock(mutex_);
    if (const auto found = known_.find(key); found != known_.end()) return found->second;
    lock.unlock();
    auto value = std::make_shared<const Value>(make());
    lock.lock();
    if (known_.size() >= kCapacity) known_.clear();
    return known_.emplace(key, std::move(value)).first->second;
  }

 private:
  static constexpr std::size_t kCapacity = 256;
  std::mutex mutex_;
  std::map<Key, std::shared_ptr<const Value>> known_;
};

}  // namespace riskcurve
