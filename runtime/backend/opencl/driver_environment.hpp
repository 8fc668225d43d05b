// Work-arounds that a driver takes only from the environment, which it reads once, when it makes its first context.
#pragma once

#include <ferry/runtime/backend/opencl/quirks.hpp>
#include <ferry/runtime/support/settings.hpp>

#include <algorithm>
#include <cstring>
#include <link.h>
#include <span>

namespace ferry::detail {

/// LLVM ends the process on an option that it does not know, and no query lists them. So this looks for the option's
/// name in the driver's constants.
inline bool driver_knows(llvm_option option) {
  const auto search = [](dl_phdr_info* library, std::size_t, void* data) {
    const auto& wanted = *static_cast<const llvm_option*>(data);
    if (!contains(library->dlpi_name, wanted.library)) return 0;
    const std::span segments(library->dlpi_phdr, library->dlpi_phnum);
    // The code is large, so it is read only if the linker put the constants with it.
    const bool apart = std::any_of(segments.begin(), segments.end(),
                                   [](const auto& s) { return s.p_type == PT_LOAD && s.p_flags == PF_R; });
    for (const auto& segment : segments) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers.
      const auto* start = reinterpret_cast<const void*>(library->dlpi_addr + segment.p_vaddr);
      if (segment.p_type == PT_LOAD && segment.p_flags == (apart ? PF_R : PF_R | PF_X) &&
          memmem(start, segment.p_filesz, wanted.name, std::strlen(wanted.name) + 1))
        return 1;
    }
    return 0;
  };
  return dl_iterate_phdr(search, &option) != 0;
}

/// Returns the values of the variables concerned, as they decide what code the driver makes.
inline std::string prepare_environment(const quirks& quirk) {
  std::string values;
  const auto set = [&](const char* variable, const std::string& value) {
    if (setting(variable) != value && setenv(variable, value.c_str(), 1) != 0) raise({"cannot set ", variable});
    values += value + '\n';
  };
  if (quirk.turned_off) set(quirk.turned_off, "0");
  if (const llvm_option& option = quirk.needed_option; option.name) {
    std::string options(setting(option.variable));
    if (!contains(options, option.name) && driver_knows(option))
      options.append(options.empty() ? "-" : " -").append(option.name);
    set(option.variable, options);
  }
  return values;
}

/// PoCL starts threads that read the environment as soon as it is loaded, and `setenv` may crash them. So its variable
/// is set before any driver is loaded, whether or not PoCL is installed.
inline void prepare_environment_for_loading() {
  for (const quirks& quirk : quirk_table)
    if (quirk.turned_off) prepare_environment(quirk);
}

} // namespace ferry::detail
