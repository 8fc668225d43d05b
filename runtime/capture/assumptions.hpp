// Checks what a form assumes about its captures.
#pragma once

#include <ferry/runtime/capture/inputs.hpp>

namespace ferry::detail {

enum class form_verdict : std::uint8_t {
  holds,
  refused,     ///< See `resolved_captures::refusal`.
  overlapping, ///< It needs a form that does not take its captures to be distinct.
  unproven,    ///< It needs the checked form.
};

/// Whether the bytes have a promoted value of any capture but `except`.
inline bool has_promoted_value(const form& code, const resolved_captures& captures, interval bytes,
                               const resolved_capture* except) {
  for (const parameter& p : code.parameters) {
    // Parameters are in the order of their kinds.
    if (p.kind != parameter_kind::value) break;
    const resolved_capture& holder = captures.list[p.index];
    if (&holder != except && bytes.overlaps(interval::at(holder.address + p.offset, p.size))) return true;
  }
  return false;
}

inline bool has_promoted_pointer(const form& code, const resolved_captures& captures, interval bytes) {
  for (const capture& plan : code.captures) {
    if (plan.parent == none || !plan.pointer_can_change) continue;
    if (bytes.overlaps(interval::at(captures.list[plan.parent].address + plan.offset, sizeof(void*)))) return true;
  }
  return false;
}

/// Whether something that the kernel writes is also reached through another capture.
inline bool writes_overlap(const form& code, const resolved_captures& captures) {
  for (const resolved_capture* one : captures.needed) {
    const resolved_capture& writer = *one;
    if (!writer.memory.written) continue;
    for (const resolved_capture* other : captures.needed)
      if (other != &writer && other->memory.bytes.overlaps(writer.memory.bytes)) return true;
    if (has_promoted_value(code, captures, writer.memory.bytes, &writer)) return true;
  }
  return false;
}

/// Whether the kernel's writes through one capture may change something that it has promoted.
/// The compiler has seen to a capture's own values, and `writes_overlap` to those of a form for distinct captures.
inline bool changes_promoted_directly(const form& code, const resolved_captures& captures, std::size_t index) {
  const capture& plan = code.captures[index];
  const resolved_capture& writer = captures.list[index];
  const auto is_at_risk = [&](interval bytes) {
    return (plan.may_write_pointers && has_promoted_pointer(code, captures, bytes)) ||
           (!code.distinct && has_promoted_value(code, captures, bytes, &writer));
  };
  if (plan.kind == capture_kind::object && !plan.is_loose) {
    for (const byte_span span : plan.risky_writes)
      if (is_at_risk({writer.address + span.begin, writer.address + span.end})) return true;
    return false;
  }
  const bool has_fixed_reach = plan.kind == capture_kind::pointer && plan.stride == 0;
  return is_at_risk(has_fixed_reach ? fixed_reach(plan, writer.address) : writer.memory.bytes);
}

/// The same for its writes through stored pointers, which may reach all that it has.
inline bool changes_promoted_indirectly(const form& code, const resolved_captures& captures) {
  bool may_change = false;
  captures.for_each_area([&](const area& one) {
    may_change = may_change || has_promoted_value(code, captures, one.bytes, nullptr) ||
                 (code.indirect_pointer_writes && has_promoted_pointer(code, captures, one.bytes));
  });
  return may_change;
}

inline bool changes_promoted(const form& code, const resolved_captures& captures) {
  for (std::size_t index = 0; const capture& plan : code.captures) {
    const bool could_matter = plan.written && (plan.may_write_pointers || !code.distinct);
    if (could_matter && changes_promoted_directly(code, captures, index)) return true;
    ++index;
  }
  return code.indirect_writes && changes_promoted_indirectly(code, captures);
}

[[gnu::always_inline]] inline form_verdict check_assumptions(const form& code, const resolved_captures& captures) {
  if (!code.checked && changes_promoted(code, captures)) return form_verdict::unproven;
  // A pointer that the kernel replaces need not lead anywhere, so this comes second.
  if (!captures.refusal.empty() && (code.features & feature_guesses) != 0) return form_verdict::unproven;
  if (!captures.refusal.empty()) return form_verdict::refused;
  if (captures.has_doubtful_extent) return form_verdict::unproven;
  const bool may_overlap = code.distinct && (captures.has_open_extent || writes_overlap(code, captures));
  return may_overlap ? form_verdict::overlapping : form_verdict::holds;
}

} // namespace ferry::detail
