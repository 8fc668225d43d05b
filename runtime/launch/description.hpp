// What the trace says about a launch.
#pragma once

#include <ferry/runtime/capture/assumptions.hpp>
#include <ferry/runtime/launch/forms.hpp>
#include <ferry/runtime/launch/placement.hpp>
#include <ferry/runtime/trace/steps.hpp>

#include <set>

namespace ferry::detail {

/// `type` is a letter of `capture::element`. Without one, the bits count as an unsigned number.
inline json number_from_bits(std::uint64_t bits, std::size_t size, char type) {
  if (type == 'f') return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  if (type == 'd') return std::bit_cast<double>(bits);
  const bool is_signed = type >= 'a';
  return is_signed ? json(sign_extended(bits, size)) : json(bits);
}

inline json describe_values(const form& code, const resolved_captures& captures) {
  json values = json::object();
  std::set<std::string> names;
  const auto add = [&](std::string name, std::size_t index, std::int64_t offset, std::size_t size, char type) {
    if (name.empty()) return;
    // The members of a library's type have no names.
    if (names.contains(name)) name += "+" + std::to_string(offset);
    if (names.insert(name).second) values.add(name, number_from_bits(captures.value(index, offset, size), size, type));
  };
  for (const parameter& p : code.parameters)
    if (p.kind == parameter_kind::value) add(p.name, p.index, p.offset, p.size, p.type);
  for (std::size_t i = 0; i < code.captures.size(); ++i) {
    const capture& plan = code.captures[i];
    const bool is_one_number =
        plan.kind == capture_kind::object && plan.element.size() == 1 && plan.size == number_size(plan.element[0]);
    if (is_one_number && plan.accessed && !plan.written && !captures.list[i].memory.buffer)
      add(plan.name, i, 0, plan.size, plan.element[0]);
  }
  return values;
}

inline json describe_captures(const form& code, const resolved_captures& captures, const placement& places) {
  json all = json::array();
  const auto add = [&](const std::string& name, const area& memory) {
    json one = json::object({{"name", name},
                             {"bytes", memory.bytes.size()},
                             {"written", memory.written},
                             {"copied", places.copies(memory)}});
    if (memory.buffer && memory.buffer->is_buffer) one.add("buffer", memory.buffer->id);
    all.add(one);
  };
  for (std::size_t i = 0; i < code.captures.size(); ++i)
    if (const area& own = captures.list[i].memory; !own.bytes.empty())
      add(code.captures[i].name.empty() ? "(the closure)" : code.captures[i].name, own);
  // Their number has no bound, so they are summed.
  area sum{.written = code.indirect_writes};
  for (const area& one : captures.reached)
    if (!one.buffer && one.element) sum.bytes.end += one.bytes.size();
  if (!sum.bytes.empty()) add("(reached through stored pointers)", sum);
  return all;
}

/// Whether two of the kernel's `local<T>` are copies of one.
inline bool shares_local_array(const form& code, const resolved_captures& captures) {
  std::set<std::size_t> offsets;
  for (std::size_t i = 0; i < code.captures.size(); ++i) {
    const capture& plan = code.captures[i];
    const bool is_array = plan.kind == capture_kind::local && plan.is_needed();
    if (is_array && !offsets.insert(captures.list[i].local_offset).second) return true;
  }
  return false;
}

[[gnu::cold]] inline json describe_triple(const triple& t) { return json::array({t[0], t[1], t[2]}); }

[[gnu::cold]] inline json describe_launch(const launch_site& site, const form& code, const resolved_captures& captures,
                                          const placement& places) {
  return json::object({{"source", site.kernel.location},
                       {"kernel", identity_of(site.request.image->descriptor)},
                       {"form", &code - site.kernel.forms.data()},
                       {"overlaps", writes_overlap(code, captures) || shares_local_array(code, captures)},
                       {"kind", name_of(site.request.kind)},
                       {"size", describe_triple(site.request.size)},
                       {"asked_group", describe_triple(site.request.group)},
                       {"values", describe_values(code, captures)},
                       {"captures", describe_captures(code, captures, places)}});
}

/// The memory that the launch may write, as far as it holds numbers and is the user's.
inline std::vector<result_range> results_of(const form& code, const resolved_captures& captures) {
  std::vector<result_range> results;
  const auto add = [&](std::string name, const std::string& element, const area& memory, interval bytes) {
    if (memory.written && !memory.bytes.empty() && !element.empty() && (!memory.buffer || memory.buffer->is_buffer))
      results.push_back({std::move(name), element, bytes});
  };
  for (std::size_t i = 0; i < code.captures.size(); ++i) {
    const capture& plan = code.captures[i];
    const resolved_capture& own = captures.list[i];
    const bool is_object = plan.kind == capture_kind::object && !plan.is_loose;
    add(plan.name, plan.element, own.memory, is_object ? interval::at(own.address, plan.size) : own.memory.bytes);
  }
  for (std::size_t count = 0; const area& one : captures.reached)
    if (one.element && !one.buffer) add("(inner range " + std::to_string(count++) + ")", *one.element, one, one.bytes);
  return results;
}

} // namespace ferry::detail
