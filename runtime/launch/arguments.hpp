// Works out the values that a kernel is called with.
#pragma once

#include <ferry/runtime/launch/address_table.hpp>
#include <ferry/runtime/launch/geometry.hpp>
#include <ferry/runtime/launch/signature.hpp>

namespace ferry::detail {

/// See `heap_value`.
struct heap_values {
  std::uint64_t address = 0, size = 0, shards = 0, shards_in_group = 0;

  std::uint64_t operator[](std::int32_t index) const {
    return std::array{address, size, shards, shards_in_group}[index];
  }
};

/// What a launch gives its kernel besides the captures.
struct launch_services {
  std::uint32_t form_id = 0;
  std::size_t local_bytes = 0;
  device_address failure{};
  memory_argument output{}, scratch{}, table{}, spill{}, heap{};
  heap_values of_heap{};
  const std::vector<memory_argument>* slots = nullptr; ///< The table's.

  memory_argument slot(std::size_t index) const {
    return slots && index < slots->size() ? (*slots)[index] : memory_argument{};
  }
};

struct kernel_arguments {
  kernel_call call;
  std::vector<std::uint64_t> spilled;

  /// The value of a scalar parameter.
  std::uint64_t scalar(const form& code, const signature& layout, std::size_t index) const {
    return (code.parameters[index].spilled ? spilled : call.words)[layout.places[index]];
  }
};

/// How to pass shared virtual memory, where `device_traits::flat_addresses` gives a choice.
enum class pointer_style : std::uint8_t {
  flat,   ///< As null and an offset: a small launch saves the cost of a pointer.
  folded, ///< As the very pointer, aligned, and mostly an offset of 0: a variant saves the additions.
};

/// `work` is as from `work_of`. Less than this takes a GPU only a few times as long as a launch. But where loops fill
/// the whole device, as a reduction's do, they may be far longer than that estimate. A persistent kernel
/// fills the device however little it does, and is no slower with flat pointers.
inline pointer_style style_for_variant(const launch_site& site, const form& code, double work) {
  const double least_long_work = code.has_loops ? 1 << 22 : 1 << 25;
  const bool is_long = work >= least_long_work && site.request.kind != launch_kind::persistent;
  return site.device.is_gpu && !is_long ? pointer_style::flat : pointer_style::folded;
}

/// The start of some memory, in the flat style if the device has that.
inline device_address flat_start_of(const device_info& device, const memory_argument& memory) {
  if (device.traits.flat_addresses && memory.shared) return {{}, address_of(memory.shared)};
  return {memory, 0};
}

struct argument_inputs {
  const launch_site& site;
  const form& code;
  const signature& layout;
  const resolved_captures& captures;
  const memory_map& map;
  const launch_services& services;
  pointer_style style;

  [[gnu::always_inline]] device_address address_of_capture(std::size_t index) const {
    const resolved_capture& own = captures.list[index];
    if (own.memory.bytes.empty() && site.kernel.is_cuda) return {{}, own.address};
    const device_address place = map.locate(own.memory, own.address);
    if (!site.device.traits.flat_addresses || !place.memory.shared) return place;
    const std::uintptr_t address = address_of(place.memory.shared) + place.offset;
    // A driver takes no pointer outside its memory.
    if (style == pointer_style::flat || !own.memory.bytes.holds(own.address)) return {{}, address};
    const std::uint64_t rest = address % widest_load;
    return {{nullptr, as_pointer(address - rest), place.memory.id}, rest};
  }

  [[gnu::always_inline]] std::uint64_t scalar(const parameter& p) const {
    switch (p.kind) {
    case parameter_kind::value: return captures.value(p.index, p.offset, p.size);
    case parameter_kind::address: return captures.list[p.index].address;
    case parameter_kind::symbol: return address_of(site.request.image->symbols[p.index]);
    case parameter_kind::kernel_id: return services.form_id;
    case parameter_kind::failure_offset: return services.failure.offset;
    case parameter_kind::heap_value: return services.of_heap[p.index];
    case parameter_kind::offset:
      return code.captures[p.index].kind == capture_kind::local ? captures.list[p.index].local_offset
                                                                : address_of_capture(p.index).offset;
    // A zero, or a launch value, which `set_piece` fills in.
    default: return 0;
    }
  }

  [[gnu::always_inline]] memory_argument pointer(const parameter& p) const {
    switch (p.kind) {
    case parameter_kind::local_memory: return {.local_bytes = services.local_bytes};
    case parameter_kind::scratch: return services.scratch;
    case parameter_kind::heap: return services.heap;
    case parameter_kind::failure: return services.failure.memory;
    case parameter_kind::output: return services.output;
    case parameter_kind::address_table: return services.table;
    case parameter_kind::spill: return services.spill;
    case parameter_kind::address_slot: return services.slot(p.index);
    default: return address_of_capture(p.index).memory;
    }
  }
};

inline void make_arguments(const argument_inputs& in, kernel_arguments& out) {
  out.call.words.resize(in.layout.words);
  std::fill(out.call.words.begin() + in.layout.scalars, out.call.words.end(), 0);
  out.call.pointers.resize(in.layout.pointers);
  out.spilled.resize(in.layout.spilled);
  const std::size_t* place = in.layout.places.data();
  for (const parameter& p : in.code.parameters) {
    if (is_scalar(p.kind))
      (p.spilled ? out.spilled : out.call.words)[*place] = in.scalar(p);
    else
      out.call.pointers[*place] = in.pointer(p);
    ++place;
  }
  [[maybe_unused]] const auto is_aligned = [](const memory_argument& one) {
    return address_of(one.shared) % widest_load == 0;
  };
  assert(!in.site.device.has_aligned_arguments() ||
         std::all_of(out.call.pointers.begin(), out.call.pointers.end(), is_aligned));
}

/// Makes the call cover a box of groups.
inline void set_piece(const launch_request& request, const signature& layout, const geometry& grid,
                      const triple& origin, const triple& groups, kernel_call& call) {
  for (const auto [slot, word] : layout.launch_values) {
    if (slot == launch_untested) {
      call.words[word] = grid.untested;
    } else if (slot >= launch_total) {
      call.words[word] = request.size[slot - launch_total];
    } else {
      const std::size_t axis = slot - launch_origin;
      call.words[word] = origin[axis] * (request.kind == launch_kind::flat ? grid.span[axis] : 1);
    }
  }
  call.items = {groups[0] * grid.shape[0], groups[1] * grid.shape[1], groups[2] * grid.shape[2]};
  call.shape = grid.shape;
  if (grid.wide_axis > 0) {
    std::swap(call.items[0], call.items[grid.wide_axis]);
    std::swap(call.shape[0], call.shape[grid.wide_axis]);
  }
}

} // namespace ferry::detail
