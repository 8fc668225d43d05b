// The host's memory that the runtime has given out or been told of: pinned, registered and managed.
#pragma once

#include "context.hpp"

namespace ferry::detail::cuda {

class host_blocks {
public:
  enum class kind : std::uint8_t { pinned, registered, managed };
  struct block {
    std::size_t size;
    kind is;
    int device;
    bool is_mapped = false; ///< It is foreign memory, which a launch copies if it reaches it.
  };

  static host_blocks& instance();

  void add(void* start, block made);
  /// Returns false if no block of that kind starts there.
  bool free(void* start, kind is);
  void free_all_of(int device);
  /// The block that holds the address.
  std::optional<block> find(const void* address) const;
  /// Lets kernels reach the pinned or registered block that holds the address. Returns whether there is one.
  bool map(const void* address);
  /// The same for each word of a closure.
  void map_all_in(std::span<const std::byte> closure);

private:
  static void release(std::uintptr_t start, const block& old);

  mutable std::mutex mutex_;
  std::map<std::uintptr_t, block> blocks_;
  std::atomic<bool> has_had_pinned_{false};
};

} // namespace ferry::detail::cuda
