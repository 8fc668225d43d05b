// Reads the host's memory by address.
#pragma once

#include <ferry/runtime/support/interval.hpp>

#include <cerrno>
#include <cstring>
#include <sys/uio.h>
#include <unistd.h>

namespace ferry::detail {

/// An integer of up to eight bytes.
inline std::uint64_t read_host(std::uintptr_t at, std::size_t size) {
  std::uint64_t bits = 0;
  // A constant size saves a call.
  if (size == 8)
    std::memcpy(&bits, as_pointer(at), 8);
  else if (size == 4)
    std::memcpy(&bits, as_pointer(at), 4);
  else
    std::memcpy(&bits, as_pointer(at), size);
  return bits;
}

/// Calls one of the functions that the plugin makes to report an object's extent; see <ferry/detail/extents.hpp>.
inline interval ask_extent(const void* function, std::uintptr_t object) {
  return interval::of(reinterpret_cast<byte_range (*)(const void*)>(const_cast<void*>(function))(as_pointer(object)));
}

/// No system has smaller pages.
inline constexpr std::size_t least_page = 4096;

inline interval pages_of(interval bytes) {
  return {bytes.begin / least_page * least_page, (bytes.end + least_page - 1) / least_page * least_page};
}

inline bool is_readable(std::uintptr_t address) {
  char byte = 0;
  const iovec to{&byte, 1}, from{as_pointer(address), 1};
  return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1 || errno != EFAULT;
}

/// The pages around an object, as far as `wanted` goes and they can be read.
inline interval readable_around(interval object, interval wanted) {
  interval pages = pages_of(object);
  while (pages.end < wanted.end && is_readable(pages.end)) pages.end += least_page;
  while (pages.begin > wanted.begin && is_readable(pages.begin - least_page)) pages.begin -= least_page;
  return pages;
}

} // namespace ferry::detail
