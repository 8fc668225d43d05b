// Reads a form's knobs from the arguments that will really be passed, so a variant cannot assume what is not so.
#pragma once

#include <ferry/runtime/launch/arguments.hpp>

namespace ferry::detail {

inline bool is_about_arguments(const knob& k) {
  return k.kind == knob_kind::value || k.kind == knob_kind::offset || k.kind == knob_kind::local_offset ||
         k.kind == knob_kind::local_bytes;
}

/// For any other knob.
inline std::uint64_t geometry_knob(const launch_site& site, const geometry& grid, const knob& k) {
  const auto largest_index = [&] {
    return std::max({grid.groups[0] * grid.span[0], grid.groups[1] * grid.span[1], grid.groups[2] * grid.span[2]});
  };
  switch (k.kind) {
  case knob_kind::origin: return grid.is_one_piece ? 0 : any_value;
  case knob_kind::total: return site.request.size[k.index];
  case knob_kind::untested: return grid.untested;
  case knob_kind::group_size: return grid.shape[k.index];
  // A mask would hide from a CPU's vectoriser that neighbouring items have neighbouring indices.
  case knob_kind::flat_index: return site.device.is_cpu ? any_value : largest_index();
  case knob_kind::wide_indices: return site.device.is_cpu && largest_index() <= known_bits::small;
  case knob_kind::group_shape: return site.device.is_gpu && grid.wide_axis == none ? pack_shape(grid.shape) : any_value;
  case knob_kind::build_style: return static_cast<std::uint64_t>(site.choice.style);
  default: return any_value;
  }
}

struct knob_inputs {
  const launch_site& site;
  const form& code;
  const signature& layout;
  const geometry& grid;
  const kernel_arguments& arguments;

  std::uint64_t value_of(std::size_t knob_index) const {
    const knob& k = code.knobs[knob_index];
    if (!is_about_arguments(k)) return geometry_knob(site, grid, k);
    const std::int32_t index = layout.knob_parameters[knob_index];
    if (index == none) return any_value;
    if (k.kind == knob_kind::local_bytes) return fixed_local_bytes(arguments.call.pointers[layout.places[index]]);
    const std::uint64_t argument = arguments.scalar(code, layout, index);
    if (k.kind == knob_kind::local_offset) return site.device.is_gpu ? argument : any_value;
    // Of an offset, only 0 is worth a variant, or an alignment that the memory has too.
    const bool is_aligned = site.device.has_aligned_arguments() && argument % widest_load == 0;
    return k.kind == knob_kind::value || argument == 0 || is_aligned ? argument : any_value;
  }

  std::uint64_t fixed_local_bytes(const memory_argument& local) const {
    // The argument stays, at a token size, and a driver may pad each variable.
    constexpr std::size_t margin = 256;
    const bool fits = code.local_bytes + local.local_bytes + margin <= site.device.limits.local_memory;
    return site.device.is_gpu && fits ? local.local_bytes : any_value;
  }
};

inline void read_knobs(const knob_inputs& in, std::vector<std::uint64_t>& values) {
  values.resize(in.code.knobs.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = in.value_of(i);
}

/// An estimate of a launch's cost, in items without loops.
inline double size_of_work(const form& code, const geometry& grid) {
  constexpr double iterations_of_a_loop = 16;
  return real_product(grid.groups) * real_product(grid.span) * (code.has_loops ? iterations_of_a_loop : 1);
}

/// What a launch counts for in the choice of variants.
inline double work_of(const launch_site& site, const form& code, const geometry& grid) {
  return std::max(size_of_work(code, grid), site.is_busy ? variant_policy::least_work : 0);
}

} // namespace ferry::detail
