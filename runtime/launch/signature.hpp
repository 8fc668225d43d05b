// Where each of a form's parameters goes in a call. It is worked out once, when the kernel is loaded.
#pragma once

#include <ferry/runtime/abi/descriptor.hpp>
#include <ferry/runtime/abi/primitives.hpp>

namespace ferry::detail {

struct signature {
  /// A parameter whose value changes from piece to piece.
  struct launch_value {
    std::int32_t slot;
    std::size_t word;
  };

  explicit signature(const form& code) {
    for (const parameter& p : code.parameters) {
      std::size_t& count = !is_scalar(p.kind) ? pointers : p.spilled ? spilled : scalars;
      places.push_back(count++);
      if (p.kind == parameter_kind::launch_value) launch_values.push_back({p.index, places.back()});
      may_fail |= p.kind == parameter_kind::failure;
      may_print |= p.kind == parameter_kind::output;
      has_table |= p.kind == parameter_kind::address_table;
      has_heap |= p.kind == parameter_kind::heap || p.kind == parameter_kind::heap_value;
      has_scratch |= p.kind == parameter_kind::scratch;
    }
    words = padded_scalars(scalars);
    uses_local_memory = code.local_bytes != 0;
    for (const capture& plan : code.captures) uses_local_memory |= plan.kind == capture_kind::local;
    for (const knob& k : code.knobs) {
      has_marks |= k.marked;
      knob_parameters.push_back(parameter_of(code, k));
    }
  }

  /// For each parameter, its index among the words, the spilled words or the pointers.
  std::vector<std::size_t> places;
  std::size_t scalars = 0, spilled = 0, pointers = 0;
  std::size_t words = 0; ///< The scalars and their padding.
  std::vector<launch_value> launch_values;
  /// For each knob, the index of the parameter that it is about; or `none`.
  std::vector<std::int32_t> knob_parameters;
  bool may_fail = false, may_print = false, has_table = false, has_scratch = false, has_heap = false;
  bool uses_local_memory = false, has_marks = false;

private:
  static std::int32_t parameter_of(const form& code, const knob& k) {
    for (std::size_t i = 0; i < code.parameters.size(); ++i) {
      const parameter& p = code.parameters[i];
      const bool is_its_value =
          k.kind == knob_kind::value && p.kind == parameter_kind::value && p.offset == k.offset && p.size == k.size;
      const bool is_its_offset =
          (k.kind == knob_kind::offset || k.kind == knob_kind::local_offset) && p.kind == parameter_kind::offset;
      const bool is_its_memory = k.kind == knob_kind::local_bytes && p.kind == parameter_kind::local_memory;
      if (is_its_memory || (p.index == k.index && (is_its_value || is_its_offset))) return static_cast<std::int32_t>(i);
    }
    return none;
  }
};

} // namespace ferry::detail
