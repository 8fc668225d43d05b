// What the trace says about a launch and its results.
#pragma once

#include <ferry/runtime/residency.hpp>

namespace ferry::detail {

/// `type` is a letter of `capture::element`. Without one, the bits count as an unsigned number.
inline json number_from_bits(std::uint64_t bits, std::size_t size, char type) {
  if (type == 'f') return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  if (type == 'd') return std::bit_cast<double>(bits);
  return type >= 'a' ? json(sign_extended(bits, size)) : json(bits);
}

inline json describe_values(const form& code, const capture_set& captures) {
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
  for (std::size_t i = 0; i < code.captures.size(); ++i)
    if (const capture& c = code.captures[i]; c.kind == capture_kind::object && c.accessed && !c.written &&
                                             c.element.size() == 1 && c.size == number_size(c.element[0]))
      add(c.name, i, 0, c.size, c.element[0]);
  return values;
}

inline json describe_captures(const form& code, const capture_set& captures, const residency& memory) {
  json all = json::array();
  const auto add = [&](const std::string& name, const piece& p) {
    json one =
        json::object({{"name", name}, {"bytes", p.bytes.size()}, {"written", p.written}, {"copied", memory.copies(p)}});
    if (p.buffer && p.buffer->is_buffer) one.add("buffer", p.buffer->id);
    all.add(one);
  };
  for (std::size_t i = 0; i < code.captures.size(); ++i)
    if (const piece& own = captures.entries[i].memory; !own.bytes.empty())
      add(code.captures[i].name.empty() ? "(the closure)" : code.captures[i].name, own);
  // Their number has no bound, so they are summed.
  for (const bool written : {false, true}) {
    piece sum{{}, nullptr, written};
    for (const piece& p : captures.indirect)
      if (!p.buffer && p.element && p.written == written) sum.bytes.end += p.bytes.size();
    if (!sum.bytes.empty()) add("(reached through stored pointers)", sum);
  }
  return all;
}

/// Memory that a launch has written.
struct result_range {
  std::string name, element;
  interval bytes;
};

inline std::vector<result_range> results_of(const form& code, const capture_set& captures) {
  std::vector<result_range> results;
  const auto add = [&](std::string name, const std::string& element, const piece& p, interval bytes) {
    if (p.written && !p.bytes.empty() && !element.empty() && (!p.buffer || p.buffer->is_buffer))
      results.push_back({std::move(name), element, bytes});
  };
  for (std::size_t i = 0; i < code.captures.size(); ++i) {
    const capture& plan = code.captures[i];
    const capture_set::entry& own = captures.entries[i];
    add(plan.name, plan.element, own.memory,
        plan.kind == capture_kind::object ? interval{own.address, own.address + plan.size} : own.memory.bytes);
  }
  for (std::size_t count = 0; const piece& p : captures.indirect)
    if (p.element) add("(inner range " + std::to_string(count++) + ")", *p.element, p, p.bytes);
  return results;
}

struct step_state {
  unsigned depth = 0;
  const std::string* location = nullptr; ///< Of the thread's latest launch.
};
[[gnu::visibility("default")]] inline constinit thread_local step_state this_step;

/// `step` is the same on every device, and `label` is for the user. The device's lock must not be held.
inline void record_results(queue& q, const std::string& step, const std::string& label,
                           const std::vector<result_range>& results) {
  json ranges = json::array();
  for (const result_range& range : results) {
    std::string bytes(range.bytes.size(), '\0');
    copy_bytes(&q, {as_pointer(range.bytes.begin), bytes.size()}, {bytes.data(), bytes.size()}, completion::if_host);
    ranges.add(json::object({{"name", range.name}, {"element", range.element}, {"data", base64(bytes)}}));
  }
  access::state(q).device.trace->note(label, "contents", json::object({{"step", step}, {"ranges", ranges}}));
}

FERRY_API traced_step::traced_step(queue& q, const char* name) : queue_(q), name_(name) {
  const trace_file* trace = access::state(q).device.trace;
  is_recorded_ = ++this_step.depth == 1 && trace && trace->has_contents;
}

FERRY_API traced_step::~traced_step() { --this_step.depth; }

FERRY_API void traced_step::record(const char* role, char letter, byte_range bytes) const {
  if (bytes.size == 0) return;
  const std::string name = name_;
  record_results(queue_, name + " " + role, this_step.location ? name + " at " + *this_step.location : name,
                 {{role, {letter}, interval::of(bytes)}});
}

} // namespace ferry::detail
