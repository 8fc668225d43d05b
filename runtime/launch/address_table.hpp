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

/// A linked structure has an entry for each node, and a search among those would take most of a kernel's time.
inline void add_hash_table(const std::vector<interval>& searched, std::vector<std::uint64_t>& words) {
  constexpr std::size_t few_entries = 32, granule = std::size_t{1} << granule_shift, largest_hashed = 16 * granule;
  const auto for_each_granule = [&](auto visit) {
    for (std::uint32_t number = 0; number < searched.size(); ++number)
      if (const interval bytes = searched[number]; bytes.size() <= largest_hashed)
        for (std::uintptr_t at = bytes.begin / granule * granule; at <= bytes.end; at += granule) visit(at, number);
  };
  std::size_t count = 0;
  for_each_granule([&](std::uintptr_t, std::uint32_t) { ++count; });
  if (searched.size() <= few_entries || count == 0) return;

  std::vector<std::uint32_t> places(std::bit_ceil(3 * count));
  const address_header header{searched.size(), searched.size() + 1, 0, 0, places.size() - 1, {}};
  for_each_granule([&](std::uintptr_t at, std::uint32_t number) {
    std::uint32_t place = hash_of_granule(at);
    while (places[place & header.hash_mask] != 0) ++place;
    places[place & header.hash_mask] = number + 1;
  });
  std::memcpy(words.data(), &header, sizeof header);
  const std::size_t start = words.size();
  words.resize(start + places.size() / 2);
  std::memcpy(&words[start], places.data(), places.size() * sizeof places[0]);
}

inline address_table make_address_table(const launch_site& site, const resolved_captures& captures,
                                        const memory_map& map) {
  address_table table;
  table.words.resize(sizeof(address_header) / sizeof table.words[0]);
  std::vector<interval> searched;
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
      searched.push_back(one.bytes);
    }
  }
  append_entry(missing_entry, table.words);
  table.words[0] = searched.size();
  if (table.runs.empty()) add_hash_table(searched, table.words);
  return table;
}

} // namespace ferry::detail
