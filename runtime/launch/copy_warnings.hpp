// FERRY_WARN_COPIES: names the host ranges that launches copy again and again.
#pragma once

#include <ferry/runtime/launch/forms.hpp>
#include <ferry/runtime/launch/placement.hpp>

#include <map>

namespace ferry::detail {

class copy_warnings {
public:
  [[gnu::cold]] void count(const launch_site& site, const form& code, const resolved_captures& captures,
                           const placement& places) {
    if (counts_.size() > most_remembered)
      std::erase_if(counts_, [](const auto& entry) { return entry.second < often; });
    for (std::size_t i = 0; i < captures.list.size(); ++i) {
      const area& memory = captures.list[i].memory;
      if (!places.copies(memory) || memory.bytes.size() < least_bytes) continue;
      if (++counts_[{memory.bytes.begin, memory.bytes.end}] != often) continue;
      report({"the kernel at ", site.kernel.location, " captures '", code.captures[i].name, "', whose ",
              memory.bytes.size(), " bytes have now been copied to the device ", often,
              " times; make it a ferry::buffer or a ferry::vector, or build with the package ferry-managed"});
    }
  }

  const bool are_on = switch_setting("FERRY_WARN_COPIES");

private:
  static constexpr std::size_t least_bytes = 4096, most_remembered = 4096, often = 8;

  std::map<std::pair<std::uintptr_t, std::uintptr_t>, unsigned> counts_;
};

} // namespace ferry::detail
