// Keeps the rest of the process from noticing that managed memory is protected.
//
// An access by the processor faults, and `claim_faults` installs the handler for that. An access by the kernel fails
// instead, so `intercept_calls` puts hooks, which borrow the memory, in the import slots of every module.
#pragma once

#include <ferry/runtime/heap/pages.hpp>
#include <ferry/runtime/intercept/imports.hpp>
#include <ferry/runtime/intercept/mpi_calls.hpp>
#include <ferry/runtime/intercept/signal_calls.hpp>
#include <ferry/runtime/intercept/system_calls.hpp>
#include <ferry/runtime/intercept/thread_calls.hpp>

#include <string>
#include <unordered_map>
#include <vector>

namespace ferry::detail {

/// One attempt to hook all modules. It has three steps because the loader cannot be called while it lists them.
class import_patcher {
public:
  /// The attempt fails if the modules are no longer those of `edition`.
  explicit import_patcher(std::uint64_t edition) : edition_(edition) {
    index(operands::system_calls);
    index(operands::thread_calls);
    index(operands::signal_calls);
    index(operands::mpi_calls);
  }

  bool run() {
    wait_for_loader();
    if (!find_slots()) return false;
    for (patch& one : patches_) one.target = target_of(one.slot(), one.module.c_str());
    find_mpi();
    dlerror(); // The program must not find an error from these searches.
    return write_slots();
  }

private:
  /// It has its own copy of each name, as the module may be unloaded at any time.
  struct patch {
    import_slot found;
    const call_family* family;
    std::string module, name, version;
    machine_word target = 0;

    import_slot slot() const {
      import_slot own = found;
      own.name = name.c_str();
      own.version = version.empty() ? nullptr : version.c_str();
      return own;
    }
  };

  void index(std::span<const call_family> table) {
    for (const call_family& family : table)
      for (std::string_view names = family.names; !names.empty();) {
        const std::string_view name = names.substr(0, names.find(' '));
        [[maybe_unused]] const bool is_new = families_.emplace(name, &family).second;
        assert(is_new);
        names.remove_prefix(std::min(name.size() + 1, names.size()));
      }
  }

  bool find_slots() {
    bool is_current = true;
    for_each_module([&](const dl_phdr_info& module) {
      is_current = edition_of(module) == edition_;
      if (is_current) find_slots_of(module);
      return is_current;
    });
    return is_current;
  }

  void find_slots_of(const dl_phdr_info& module) {
    const auto is_wanted = [&](const char* name) { return families_.contains(name); };
    module_imports(module).for_each(is_wanted, [&](const import_slot& slot) {
      // A variable may hold anything by now, so it cannot be followed.
      if (!slot.is_variable && pool_.is_reached_from(slot.value)) return;
      patches_.push_back({slot, families_[slot.name], module.dlpi_name, slot.name, slot.version ? slot.version : ""});
    });
  }

  void find_mpi() const {
    const auto is_for_mpi = [](const patch& one) { return one.target != 0 && one.name.starts_with("MPI_"); };
    if (const auto found = std::find_if(patches_.begin(), patches_.end(), is_for_mpi); found != patches_.end())
      process_mpi.find_for(found->module.c_str());
  }

  bool write_slots() const {
    bool is_done = true;
    for_each_module([&](const dl_phdr_info& first) {
      is_done = edition_of(first) == edition_;
      if (is_done)
        for (const patch& one : patches_) is_done &= write(one);
      return false;
    });
    return is_done;
  }

  /// Fails if the slot has changed since it was found.
  bool write(const patch& one) const {
    if (one.target == 0) return true;
    if (__atomic_load_n(one.found.place, __ATOMIC_RELAXED) != one.found.value) return false;
    overwrite(one.found, pool_.entry_for(one.family->handler, one.target, address_of(one.family)));
    return true;
  }

  std::uint64_t edition_;
  hook_pool pool_ = hook_pool::instance();
  std::unordered_map<std::string_view, const call_family*> families_;
  std::vector<patch> patches_;
};

FERRY_DETAIL_SHARED inline std::atomic<std::uint64_t> edition_with_hooks{0};

[[gnu::cold, gnu::noinline]] inline void hook_all_modules() {
  const errno_keeper keeper;
  const runtime_scope own_allocations;
  // The hooks point to this module's tables and handlers.
  keep_module_loaded(operands::system_calls);
  std::uint64_t edition = 0;
  do edition = edition_of_modules();
  while (!import_patcher(edition).run());
  unblock_faults();
  edition_with_hooks = edition;
}

/// Hooks the modules that have no hooks yet. It takes the loader's locks, so hold none that a constructor may want.
inline void intercept_calls() {
  if (edition_of_modules() != edition_with_hooks) hook_all_modules();
}

} // namespace ferry::detail
