// Decides where on the device each captured host byte goes. Buffers and mirrors are there already.
#pragma once

#include <ferry/runtime/capture/resolved.hpp>

#include <span>

namespace ferry::detail {

/// Host areas that overlap or touch, as one. So they stay aliased on the device.
struct region {
  interval bytes{};
  std::vector<interval> written{}; ///< In order, and apart.
  std::size_t home = 0;            ///< Which of the launch's memory objects holds it,
  std::size_t offset = 0;          ///< and where.
  bool is_packed = false;          ///< It travels with the other small ones, in one transfer each way.
};

struct placement {
  host_access access = host_access::copy;
  std::vector<region> regions;         ///< In order.
  std::vector<std::size_t> home_sizes; ///< For `host_access::copy`. The first home holds what is packed.
  std::size_t packed_size = 0;
  /// The kernel uses a host range, or memory that the host may change as soon as the call returns.
  bool must_wait = false;

  bool copies(const area& memory) const {
    return access == host_access::copy && memory.is_on_host() && !memory.bytes.empty();
  }
  bool writes_host() const {
    for (const region& one : regions)
      if (!one.written.empty()) return true;
    return false;
  }
};

inline std::vector<region> merge_into_regions(std::vector<area> areas) {
  std::sort(areas.begin(), areas.end(), [](const area& a, const area& b) { return a.bytes.begin < b.bytes.begin; });
  std::vector<region> regions;
  for (const area& next : areas) {
    if (regions.empty() || next.bytes.begin > regions.back().bytes.end) regions.emplace_back();
    region& last = regions.back();
    last.bytes.include(next.bytes);
    if (!next.written) continue;
    if (last.written.empty() || next.bytes.begin > last.written.back().end) last.written.emplace_back();
    last.written.back().include(next.bytes);
  }
  return regions;
}

inline void place_copies(const device_info& device, bool follows_pointers, placement& result) {
  constexpr std::size_t packing_limit = std::size_t{64} << 10;
  // A kernel has too few slots to give each region of a nested container its own memory object.
  const bool is_exact = device.exact_memory && !follows_pointers;
  const bool has_one_home = follows_pointers && !device.features.shared_virtual_memory;
  // A copy keeps the host's alignment, and has whole words to itself.
  const std::size_t alignment = is_exact ? 4 : 16;
  const auto append = [&](region& next, std::size_t home) {
    if (home == result.home_sizes.size()) result.home_sizes.push_back(0);
    next.home = home;
    next.offset = round_up(result.home_sizes[home], alignment) + next.bytes.begin % alignment;
    result.home_sizes[home] = next.offset + next.bytes.size();
  };

  for (region& next : result.regions) {
    next.is_packed = !is_exact && next.bytes.size() < packing_limit;
    if (next.is_packed) append(next, 0);
  }
  if (!result.home_sizes.empty()) result.packed_size = result.home_sizes[0];
  for (region& next : result.regions) {
    if (next.is_packed) continue;
    append(next, has_one_home ? 0 : result.home_sizes.size());
    result.must_wait = true;
  }
}

[[gnu::noinline]] inline placement place_host_memory(const device_info& device, const resolved_captures& captures) {
  placement result;
  std::vector<area> on_host;
  captures.for_each_area([&](const area& memory) {
    if (!memory.is_on_host()) return;
    on_host.push_back(memory);
    result.must_wait |= memory.is_range || memory.written;
  });
  result.regions = merge_into_regions(std::move(on_host));
  const bool is_short_of_slots = device.host_memory == host_access::wrap && captures.follows_pointers;
  result.access = is_short_of_slots ? host_access::copy : device.host_memory;
  if (result.access == host_access::copy) {
    place_copies(device, captures.follows_pointers, result);
    return result;
  }
  result.must_wait = true;
  for (std::size_t i = 0; i < result.regions.size(); ++i) result.regions[i].home = i;
  return result;
}

inline placement place(const device_info& device, const resolved_captures& captures) {
  bool uses_host = false;
  captures.for_each_area([&](const area& memory) { uses_host |= memory.is_on_host(); });
  return uses_host ? place_host_memory(device, captures) : placement{};
}

/// Where a host address is on the device.
struct device_address {
  memory_argument memory{};
  std::uint64_t offset = 0;
};

/// A placement, with the memory that it has been given.
struct memory_map {
  const placement& places;
  const memory_argument* homes; ///< By `region::home`. None for `host_access::direct`.

  /// `address` belongs to the area, though it may lie outside its bytes.
  [[gnu::always_inline]] device_address locate(const area& memory, std::uintptr_t address) const {
    if (memory.buffer) return {memory.buffer->memory->argument, address - memory.buffer->addresses.begin};
    if (memory.place) return {memory.place->memory->memory->argument, address - memory.place->segment.begin};
    return locate_on_host(memory, address);
  }

  device_address locate_on_host(const area& memory, std::uintptr_t address) const {
    if (memory.bytes.empty()) return {};
    const region& holder = *std::partition_point(places.regions.begin(), places.regions.end(),
                                                 [&](const region& one) { return one.bytes.end < memory.bytes.end; });
    assert(holder.bytes.covers(memory.bytes));
    const std::uint64_t offset = holder.offset + (address - holder.bytes.begin);
    if (places.access == host_access::direct) return {{nullptr, as_pointer(holder.bytes.begin)}, offset};
    return {homes[holder.home], offset};
  }
};

} // namespace ferry::detail
