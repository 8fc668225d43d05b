// A program may allocate and free its temporary arrays in each step. A freed block that a device has is kept as it
// is for the next `malloc` of its size, whose first kernel then needs no upload.
#pragma once

#include <ferry/runtime/heap/heap.hpp>

#include <algorithm>
#include <mutex>
#include <vector>

namespace ferry::detail {

/// Its blocks are in use, as far as the heap knows. Any thread may use it.
class spare_blocks : immovable {
public:
  /// Takes a block by its pages. Returns the oldest blocks, for which there is no room any more.
  std::vector<interval> add(interval block) {
    const std::lock_guard lock(mutex_);
    // The host has no use for these bytes, so beyond a modest amount it does not keep them.
    if (total_ + block.size() > span_pool::root_cache_size) advise_pages(block, MADV_DONTNEED);
    blocks_.push_back(block);
    total_ += block.size();
    std::vector<interval> surplus;
    while (blocks_.size() > most_blocks || total_ > most_bytes) surplus.push_back(remove(blocks_.begin()));
    return surplus;
  }

  /// The latest of that size; null if there is none.
  void* take(std::size_t size) {
    const std::lock_guard lock(mutex_);
    for (auto one = blocks_.end(); one != blocks_.begin();)
      if ((--one)->size() == size) return as_pointer(remove(one).begin);
    return nullptr;
  }

  bool has(std::uintptr_t begin) {
    const std::lock_guard lock(mutex_);
    return std::any_of(blocks_.begin(), blocks_.end(), [&](interval one) { return one.begin == begin; });
  }

  static constexpr std::size_t most_blocks = 512, most_bytes = std::size_t{4} << 30;

private:
  interval remove(std::vector<interval>::iterator place) {
    const interval block = *place;
    blocks_.erase(place);
    total_ -= block.size();
    return block;
  }

  std::mutex mutex_;
  std::vector<interval> blocks_; ///< The oldest first.
  std::size_t total_ = 0;
};

} // namespace ferry::detail
