// Keeps the rest of the process from noticing that managed memory is protected.
//
// An access by the processor faults, and `claim_faults` installs the handler for that. An access by the kernel fails
// instead, so `intercept_calls` puts hooks, which borrow the memory, in the import slots of every module.
#pragma once

#include <ferry/runtime/heap/pages.hpp>
#include <ferry/runtime/intercept/patcher.hpp>

namespace ferry::detail {

/// The edition of the modules when all of them last had hooks; 0 until then.
FERRY_DETAIL_SHARED inline std::atomic<std::uint64_t> edition_with_hooks{0};

[[gnu::cold, gnu::noinline]] inline void hook_all_modules() {
  const errno_keeper keeper;
  const runtime_scope own_allocations;
  // The hooks point to this module's tables and handlers.
  keep_module_loaded(operands::system_calls);
  std::uint64_t edition = 0;
  do edition = edition_of_modules();
  while (!import_patcher(edition).run(edition_with_hooks == 0));
  unblock_faults();
  edition_with_hooks = edition;
}

/// Hooks the modules that have no hooks yet. It takes the loader's locks, so hold none that a constructor may want.
inline void intercept_calls() {
  if (edition_of_modules() != edition_with_hooks) hook_all_modules();
}

} // namespace ferry::detail
