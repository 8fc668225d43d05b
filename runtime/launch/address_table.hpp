// The table through which a kernel follows the pointers that it finds in memory.
#pragma once

#include <ferry/runtime/launch/forms.hpp>
#include <ferry/runtime/launch/placement.hpp>
#include <ferry/runtime/protection/chunks.hpp>

namespace ferry::detail {

static_assert(chunk_size == std::size_t{1} << chunk_shift);

struct address_table {
  std::vector<std::uint64_t> words;   ///< The header and the entries that are searched; see `address_header`.
  std::vector<address_entry> runs;    ///< The managed heap's chunks that are in mirrors, in order.
  std::vector<memory_argument> slots; ///< The memory objects that the entries name.
  std::vector<void*> shared;          ///< The driver's shared virtual memory among them.
};

inline void append_entry(const address_entry& entry, std::vector<std::uint64_t>& words) {
  words.insert(words.end(), {entry.begin, entry.end, entry.delta, entry.slot});
}

inline std::size_t slot_for(const launch_site& site, const memory_argument& memory, address_table& table) {
  const auto slot =
      static_cast<std::size_t>(std::find(table.slots.begin(), table.slots.end(), memory) - table.slots.begin());
  if (slot == address_slots)
    site.device.fail({"the kernel at ", site.kernel.location, " follows stored pointers into more than ", address_slots,
                      " buffers, which needs shared virtual memory; use fewer buffers, or store indices"});
  if (slot == table.slots.size()) table.slots.push_back(memory);
  return slot;
}

/// All the launch's memory, in order and apart: host regions, whole buffers, and whole chunks of mirrors.
inline std::vector<area> table_areas(const resolved_captures& captures, const placement& places) {
  std::vector<area> areas;
  areas.reserve(places.regions.size());
  for (const region& one : places.regions) areas.push_back({one.bytes});
  captures.for_each_area([&](const area& one) {
    if (one.buffer) areas.push_back({one.buffer->addresses, one.buffer});
    if (one.place) areas.push_back({.bytes = whole_chunks(one.bytes), .place = one.place});
  });
  std::sort(areas.begin(), areas.end(), [](const area& a, const area& b) { return a.bytes.begin < b.bytes.begin; });

  std::vector<area> apart;
  for (const area& next : areas) {
    const bool continues = !apart.empty() && !next.is_on_host() && next.buffer == apart.back().buffer &&
                           next.place == apart.back().place && next.bytes.begin <= apart.back().bytes.end;
    if (continues)
      apart.back().bytes.include(next.bytes);
    else
      apart.push_back(next);
  }
  return apart;
}

inline address_table make_address_table(const launch_site& site, const resolved_captures& captures,
                                        const memory_map& map) {
  address_table table;
  table.words.resize(sizeof(address_header) / sizeof table.words[0]);
  for (const area& one : table_areas(captures, map.places)) {
    const auto [memory, offset] = map.locate(one, one.bytes.begin);
    const std::size_t slot = memory.object ? slot_for(site, memory, table) : address_slots;
    const bool is_drivers = memory.shared && memory.id != 0;
    if (is_drivers && (table.shared.empty() || table.shared.back() != memory.shared))
      table.shared.push_back(memory.shared);
    const address_entry entry{one.bytes.begin, one.bytes.end, address_of(memory.shared) + offset - one.bytes.begin,
                              slot};
    if (one.place && managed_heap::holds(one.bytes.begin)) {
      table.runs.push_back(entry);
    } else {
      append_entry(entry, table.words);
      ++table.words[0];
    }
  }
  append_entry(missing_entry, table.words);
  return table;
}

} // namespace ferry::detail
