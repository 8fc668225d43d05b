// Remembers how much of a kernel fits in a watchdog's time slice, so that its short launches need not be cut.
#pragma once

#include <ferry/runtime/capture/resolved.hpp>
#include <ferry/runtime/launch/forms.hpp>

#include <bit>

namespace ferry::detail {

/// Whether a captured number may decide how long an item runs. A coarse form's only loop is over its few indices.
inline bool has_own_loops(const form& code) { return code.has_loops && code.indices_per_item == 1; }

/// The same for two launches if each of their captured numbers is within about a factor of two. Those may bound loops.
inline std::uint64_t magnitudes_of(const launch_site& site, const form& code, const resolved_captures& captures) {
  constexpr std::uint64_t scatter = 0x9e3779b97f4a7c15;
  std::uint64_t hash = product(site.request.group);
  for (const parameter& p : code.parameters)
    if (p.kind == parameter_kind::value && has_own_loops(code))
      hash = hash * scatter + std::bit_width(captures.value(p.index, p.offset, p.size));
  return hash;
}

/// A slice that the program has asked for is always measured anew.
class measured_pace {
public:
  [[gnu::always_inline]] std::size_t safe_groups(const launch_site& site, const form& code,
                                                 const resolved_captures& captures) const {
    const bool applies = groups_ != 0 && !site.request.time_slice && magnitudes_ == magnitudes_of(site, code, captures);
    return applies ? groups_ : 0;
  }

  void note(const launch_site& site, const form& code, const resolved_captures& captures, std::size_t groups_in_slice) {
    if (site.request.time_slice) return;
    magnitudes_ = magnitudes_of(site, code, captures);
    groups_ = groups_in_slice;
  }

private:
  std::uint64_t magnitudes_ = 0;
  std::size_t groups_ = 0;
};

} // namespace ferry::detail
