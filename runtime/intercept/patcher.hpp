// Puts a hook in each slot that leads to a function of the tables.
#pragma once

#include <ferry/runtime/intercept/clock_calls.hpp>
#include <ferry/runtime/intercept/mpi_calls.hpp>
#include <ferry/runtime/intercept/sanitizer.hpp>
#include <ferry/runtime/intercept/signal_calls.hpp>
#include <ferry/runtime/intercept/system_calls.hpp>
#include <ferry/runtime/intercept/thread_calls.hpp>

#include <map>
#include <string>
#include <vector>

namespace ferry::detail {

class call_index {
public:
  call_index() {
    add(operands::system_calls);
    add(operands::thread_calls);
    add(operands::signal_calls);
    add(operands::clock_calls);
    add(operands::mpi_calls);
  }

  /// Null if the function needs no hook.
  const call_family* find(std::string_view name) const {
    // Profilers and the bindings for other languages call MPI by these names.
    if (name.starts_with("PMPI_")) name.remove_prefix(1);
    const auto found = families_.find(name);
    return found == families_.end() ? nullptr : found->second;
  }

  const auto& all() const { return families_; }

private:
  void add(const auto& table) {
    for (const call_family& family : table)
      for (std::string_view names = family.names; !names.empty();) {
        const std::string_view name = names.substr(0, names.find(' '));
        [[maybe_unused]] const bool is_new = families_.emplace(name, &family).second;
        assert(is_new);
        names.remove_prefix(std::min(name.size() + 1, names.size()));
      }
  }

  std::map<std::string_view, const call_family*> families_;
};

/// One attempt to hook all modules. It goes in steps because the loader cannot be called while it lists them.
class import_patcher {
public:
  /// The attempt fails if the modules are no longer those of `edition`.
  explicit import_patcher(std::uint64_t edition) : edition_(edition) {}

  /// Only the first patcher looks into a sanitizer.
  bool run(bool is_first) {
    wait_for_loader();
    if (!find_slots()) return false;
    const linked_sanitizer sanitizer;
    for (patch& one : patches_) {
      const machine_word target = target_of(one.slot(), one.module.c_str());
      if (!sanitizer.is_interceptor(target)) one.target = target;
    }
    if (is_first && sanitizer.is_present()) find_slots_of(sanitizer);
    find_mpi();
    dlerror(); // The program must not find an error from these searches.
    return write_slots();
  }

private:
  /// It has its own copy of each name, as the module may be unloaded at any time.
  struct patch {
    import_slot found;
    const call_family* family;
    std::string module{}, name{}, version{};
    machine_word target = 0; ///< The slot is left alone while this is 0.

    import_slot slot() const {
      import_slot own = found;
      own.name = name.c_str();
      own.version = version.empty() ? nullptr : version.c_str();
      return own;
    }
  };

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
    const auto is_wanted = [&](const char* name) { return calls_.find(name) != nullptr; };
    module_imports(module).for_each(is_wanted, [&](const import_slot& slot) {
      // A variable may hold anything by now, so it cannot be followed.
      if (!slot.is_variable && pool_.is_reached_from(slot.value)) return;
      patches_.push_back({slot, calls_.find(slot.name), module.dlpi_name, slot.name, slot.version ? slot.version : ""});
    });
  }

  void find_slots_of(const linked_sanitizer& sanitizer) {
    std::vector<std::pair<machine_word, const call_family*>> behind;
    for (const auto& [name, family] : calls_.all())
      if (const machine_word function = sanitizer.function_behind(std::string(name).c_str()))
        behind.emplace_back(function, family);
    sanitizer.for_each_pointer([&](machine_word* place, machine_word value) {
      const auto found = std::find_if(behind.begin(), behind.end(), [&](auto& one) { return one.first == value; });
      if (found == behind.end()) return;
      patches_.push_back({.found = {.place = place, .value = value}, .family = found->second, .target = value});
    });
  }

  void find_mpi() const {
    const auto is_for_mpi = [](const patch& one) { return one.target != 0 && contains(one.name, "MPI_"); };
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

  /// Fails if the slot has changed since it was found, unless by this patch: a slot may be listed twice.
  bool write(const patch& one) const {
    if (one.target == 0) return true;
    const machine_word entry = pool_.entry_for(one.family->handler, one.target, address_of(one.family));
    const machine_word value = __atomic_load_n(one.found.place, __ATOMIC_RELAXED);
    if (value == one.found.value) overwrite(one.found, entry);
    return value == one.found.value || value == entry;
  }

  std::uint64_t edition_;
  hook_pool pool_ = hook_pool::instance();
  call_index calls_;
  std::vector<patch> patches_;
};

} // namespace ferry::detail
