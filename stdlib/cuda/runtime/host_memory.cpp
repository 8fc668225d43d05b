#include "host_memory.hpp"

#include <cstring>

namespace ferry::detail::cuda {

host_blocks& host_blocks::instance() {
  static auto* const only = new host_blocks;
  return *only;
}

void host_blocks::add(void* start, block made) {
  const std::lock_guard lock(mutex_);
  const auto next = blocks_.lower_bound(address_of(start));
  const bool overlaps = entry_around(blocks_, start) != blocks_.end() ||
                        (next != blocks_.end() && next->first - address_of(start) < made.size);
  require(!overlaps, cudaErrorHostMemoryAlreadyRegistered);
  blocks_.emplace(address_of(start), made);
  if (made.is != kind::managed) has_had_pinned_ = true;
}

void host_blocks::release(std::uintptr_t start, const block& old) {
  if (old.is_mapped) remove_foreign({as_pointer(start), old.size});
  if (old.is == kind::pinned) free_pinned(as_pointer(start));
  if (old.is == kind::managed) free_managed(as_pointer(start));
}

bool host_blocks::free(void* start, kind is) {
  const std::lock_guard lock(mutex_);
  const auto found = blocks_.find(address_of(start));
  if (found == blocks_.end() || found->second.is != is) return false;
  release(found->first, found->second);
  blocks_.erase(found);
  return true;
}

void host_blocks::free_all_of(int device) {
  const std::lock_guard lock(mutex_);
  std::erase_if(blocks_, [&](const auto& entry) {
    if (entry.second.device == device) release(entry.first, entry.second);
    return entry.second.device == device;
  });
}

std::optional<host_blocks::block> host_blocks::find(const void* address) const {
  const std::lock_guard lock(mutex_);
  const auto found = entry_around(blocks_, address);
  return found == blocks_.end() ? std::nullopt : std::optional(found->second);
}

bool host_blocks::map(const void* address) {
  const std::lock_guard lock(mutex_);
  const auto found = entry_around(blocks_, address);
  if (found == blocks_.end() || found->second.is == kind::managed) return false;
  if (!found->second.is_mapped) add_foreign({as_pointer(found->first), found->second.size});
  found->second.is_mapped = true;
  return true;
}

void host_blocks::map_all_in(std::span<const std::byte> closure) {
  if (!has_had_pinned_) return;
  for (; closure.size() >= sizeof(void*); closure = closure.subspan(sizeof(void*))) {
    std::uintptr_t word = 0;
    std::memcpy(&word, closure.data(), sizeof word);
    map(as_pointer(word));
  }
}

} // namespace ferry::detail::cuda
