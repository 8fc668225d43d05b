// A block of device memory, and the work that uses it.
#pragma once

#include <ferry/runtime/queue/ordering.hpp>

namespace ferry::detail {

/// Counts a device's allocated bytes.
class memory_gauge {
public:
  explicit memory_gauge(const device_core& device) : device_(device) {}

  void add(std::ptrdiff_t bytes) noexcept {
    const std::ptrdiff_t total = in_use_ += bytes;
    if (!device_.trace) return;
    or_report([&] { device_.trace->count("memory on " + device_.info.name, json::object({{"bytes", total}})); });
  }
  std::size_t in_use() const { return static_cast<std::size_t>(in_use_); }

private:
  const device_core& device_;
  std::atomic<std::ptrdiff_t> in_use_{0};
};

struct allocation : immovable {
  allocation(device_core& device, memory_gauge& gauge, std::unique_ptr<device_memory> given)
      : device(device), memory(std::move(given)), addresses(memory->addresses), id(memory->argument.id), gauge_(gauge) {
    gauge_.add(static_cast<std::ptrdiff_t>(addresses.size()));
  }
  ~allocation() { gauge_.add(-static_cast<std::ptrdiff_t>(addresses.size())); }

  /// The first `size` bytes from `offset` on.
  interval part(std::size_t offset, std::size_t size) const { return interval::at(addresses.begin + offset, size); }

  device_core& device;
  const std::unique_ptr<device_memory> memory;
  const interval addresses;
  const std::uint64_t id;
  bool is_buffer = false; ///< The user's, and not from the pool.
  usage users;

private:
  memory_gauge& gauge_;
};

} // namespace ferry::detail
