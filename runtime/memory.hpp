// Device memory. Each allocation has a range of host addresses: shared virtual memory where the device has it, and
// otherwise a reservation that cannot be read.
#pragma once

#include <ferry/runtime/device_state.hpp>

#include <algorithm>
#include <bit>
#include <sys/mman.h>

namespace ferry::detail {

/// Host addresses from `begin` up to `end`.
struct interval {
  std::uintptr_t begin = 0, end = 0;

  static interval of(byte_range bytes) {
    const auto start = reinterpret_cast<std::uintptr_t>(bytes.data);
    return {start, start + bytes.size};
  }
  std::size_t size() const { return end - begin; }
  bool empty() const { return begin == end; }
  bool overlaps(interval other) const { return std::max(begin, other.begin) < std::min(end, other.end); }
  /// A pointer to the end belongs to the interval too.
  bool holds(std::uintptr_t address) const { return begin <= address && address <= end; }
  interval within(interval other) const {
    return overlaps(other) ? interval{std::max(begin, other.begin), std::min(end, other.end)} : interval{};
  }
  void include(interval other) {
    if (other.empty()) return;
    *this = empty() ? other : interval{std::min(begin, other.begin), std::max(end, other.end)};
  }
};

inline std::byte* as_pointer(std::uintptr_t address) { return std::bit_cast<std::byte*>(address); }
inline std::size_t round_up(std::size_t n, std::size_t step) { return (n + step - 1) / step * step; }

/// What one queue's unfinished work does with an allocation.
struct pending_use {
  std::shared_ptr<queue_state> queue;
  std::uint64_t serial = 0;
  interval read, written;
};

// NOLINTNEXTLINE(bugprone-reserved-identifier): AddressSanitizer defines it, if the program has that.
extern "C" [[gnu::weak]] void __asan_poison_memory_region(const volatile void*, std::size_t);

struct allocation {
  /// Keeps an end pointer out of the next allocation, and gives a narrow atomic its whole word.
  static constexpr std::size_t slack = 8;
  /// Every driver aligns to this much.
  static constexpr std::size_t alignment = 128;

  /// `addresses` stays empty if the driver is out of memory.
  allocation(device_state& device, cl_context context, std::size_t size) : device(device), context(context) {
    const std::size_t padded =
        std::min(device.exact_memory ? round_up(size, 4) : size + slack, device.limits.max_allocation);
    void* start = nullptr;
    if (device.is_host) {
      start = allocate_on_host(size + slack, alignment);
      if (start && __asan_poison_memory_region) __asan_poison_memory_region(static_cast<char*>(start) + size, slack);
    } else if (device.features.shared_virtual_memory) {
      start = clSVMAlloc(context, CL_MEM_READ_WRITE, padded, 0);
    } else {
      // A CPU driver that allocates lazily cannot report a failure.
      cl_int status = CL_SUCCESS;
      object.reset(clCreateBuffer(context, CL_MEM_READ_WRITE | (device.is_cpu ? CL_MEM_ALLOC_HOST_PTR : 0), padded,
                                  nullptr, &status));
      if (is_out_of_memory(status)) return;
      device.check(status, "clCreateBuffer");
      start = mmap(nullptr, size + slack, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    }
    if (!start || start == MAP_FAILED) return;
    addresses = interval::of({start, size});
    if (device.trace) trace_use(device.bytes_in_use += size);
  }
  allocation(const allocation&) = delete;
  allocation& operator=(const allocation&) = delete;
  ~allocation() {
    if (addresses.empty() || exiting) return;
    if (device.trace) or_report([&] { trace_use(device.bytes_in_use -= addresses.size()); });
    if (device.is_host)
      std::free(as_pointer(addresses.begin));
    else if (object)
      munmap(as_pointer(addresses.begin), addresses.size() + slack);
    else
      clSVMFree(context, as_pointer(addresses.begin));
  }

  device_state& device;
  cl_context context;
  memory_handle object; ///< Null for shared virtual memory, and on the host.
  interval addresses;
  std::uint64_t id = next_serial(); ///< Unlike a handle, never used again.
  bool is_buffer = false;           ///< The user's, and not from the pool.
  std::vector<pending_use> uses;

private:
  void trace_use(std::size_t bytes) const {
    device.trace->count("memory on " + device.name, json::object({{"bytes", bytes}}));
  }
};

} // namespace ferry::detail
