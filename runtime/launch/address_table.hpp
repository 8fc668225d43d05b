// The table through which a kernel follows the pointers that it finds in memory.
#pragma once

#include <ferry/runtime/launch/forms.hpp>
#include <ferry/runtime/launch/placement.hpp>

namespace ferry::detail {

struct address_table {
  /// A count, that many `address_entry` records in ascending order, and one for all other addresses.
  std::vector<std::uint64_t> words;
  std::vector<memory_argument> slots; ///< The memory objects that the entries name.
  std::vector<void*> shared;          ///< The driver's shared virtual memory among them.
};

inline std::size_t slot_for(const launch_site& site, const memory_argument& memory, address_table& table) {
  const auto slot =
      static_cast<std::size_t>(std::find(table.slots.begin(), table.slots.end(), memory) - table.slots.begin());
  if (slot == address_slots)
    site.device.fail({"the kernel at ", site.kernel.location, " follows stored pointers into more than ", address_slots,
                      " buffers, which needs shared virtual memory; use fewer buffers, or store indices"});
  if (slot == table.slots.size()) table.slots.push_back(memory);
  return slot;
}

inline address_table make_address_table(const launch_site& site, const resolved_captures& captures,
                                        const memory_map& map) {
  std::vector<area> areas;
  areas.reserve(map.places.regions.size());
  for (const region& one : map.places.regions) areas.push_back({one.bytes});
  captures.for_each_area([&](const area& one) {
    if (one.buffer) areas.push_back({one.buffer->addresses, one.buffer});
  });
  std::sort(areas.begin(), areas.end(), [](const area& a, const area& b) { return a.bytes.begin < b.bytes.begin; });
  areas.erase(std::unique(areas.begin(), areas.end(), [](const area& a, const area& b) { return a.bytes == b.bytes; }),
              areas.end());

  address_table table;
  table.words.push_back(areas.size());
  const auto add = [&](const address_entry& entry) {
    table.words.insert(table.words.end(), {entry.begin, entry.end, entry.delta, entry.slot});
  };
  for (const area& one : areas) {
    const auto [memory, offset] = map.locate(one, one.bytes.begin);
    const std::size_t slot = memory.object ? slot_for(site, memory, table) : address_slots;
    const bool is_drivers = memory.shared && memory.id != 0;
    if (is_drivers && (table.shared.empty() || table.shared.back() != memory.shared))
      table.shared.push_back(memory.shared);
    add({one.bytes.begin, one.bytes.end, address_of(memory.shared) + offset - one.bytes.begin, slot});
  }
  add({0, ~std::uint64_t{0}, missing_delta, address_slots});
  return table;
}

} // namespace ferry::detail
