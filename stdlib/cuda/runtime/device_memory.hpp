// The blocks that cudaMalloc gives on one device.
#pragma once

#include <ferry/queue.hpp>

#include <algorithm>
#include <map>
#include <mutex>

namespace ferry::detail::cuda {

/// The entry of a map from starts to things with a `size` that holds the address; or the map's end.
auto entry_around(auto& blocks, const void* address) {
  const auto next = blocks.upper_bound(address_of(address));
  if (next == blocks.begin()) return blocks.end();
  const auto found = std::prev(next);
  return address_of(address) - found->first < found->second.size ? found : blocks.end();
}

/// A block that is a buffer of its own is known not to overlap others, which makes kernels faster. But a kernel that
/// follows stored pointers gets every buffer, so later blocks share a few large ones: arenas.
class device_blocks {
public:
  static constexpr std::size_t alignment = 256;

  explicit device_blocks(const queue& on);

  /// With `is_brief` it comes from the pool, and can be freed without a wait.
  void* allocate(std::size_t size, bool is_brief = false);
  /// Returns false if no block starts there. Work that is pending may still use it.
  bool free(void* start);
  /// Empty if the address is in none.
  interval block_at(const void* address) const;
  std::size_t bytes_in_use() const;

private:
  struct block {
    std::size_t size;
    std::shared_ptr<void> own; ///< Null in an arena.
  };
  struct arena {
    std::size_t size;
    std::shared_ptr<void> memory;
    std::map<std::uintptr_t, std::size_t> gaps; ///< By their starts. No two touch.
  };

  std::shared_ptr<void> make_buffer(std::size_t size, bool is_brief);
  std::uintptr_t take_from_arenas(std::size_t size);
  void return_to_arena(std::uintptr_t start, std::size_t size);

  queue queue_;
  const device_info& info_;
  mutable std::mutex mutex_;
  std::map<std::uintptr_t, block> blocks_;
  std::map<std::uintptr_t, arena> arenas_;
  std::size_t own_buffers_ = 0, bytes_in_use_ = 0;
};

} // namespace ferry::detail::cuda
