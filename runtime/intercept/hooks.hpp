// Hooks: addresses that can be called in place of any function whose arguments are integers or pointers.
#pragma once

#include <ferry/runtime/intercept/trampoline.hpp>

#include <cstring>
#include <dlfcn.h>
#include <link.h>

namespace ferry::detail {

/// The hook of any copy of Ferry that a function pointer enters, or null. The pointer may be SIG_DFL or SIG_IGN.
[[gnu::no_sanitize_address]] inline const hook* hook_at(machine_word code) {
  constexpr machine_word lowest_code = 4096;
  if (code < lowest_code || code % sizeof(hook_entry) != 0) return nullptr;
  const auto* entry = pointer_to<const hook_entry>(code);
  if (std::memcmp(entry->start, hook_entry::expected_start, sizeof entry->start) != 0) return nullptr;
  const auto* found = entry->its_hook();
  return found->signature == hook::ferry_signature ? found : nullptr;
}

inline void keep_module_loaded(const void* address_in_module) {
  Dl_info ignored{};
  link_map* module = nullptr;
  if (dladdr1(address_in_module, &ignored, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP) != 0)
    dlopen(module->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

/// Hooks are never changed or removed, so nothing here locks.
class hook_pool {
public:
  /// The pool of whichever module asked first. Only the first call is unsafe in a signal handler.
  [[gnu::visibility("hidden")]] static hook_pool instance() {
    if (!shared_entries_) {
      keep_module_loaded(hooks_of_this_module);
      const hook_entry* none = nullptr;
      shared_entries_.compare_exchange_strong(none, entries_of_this_module());
    }
    return hook_pool(shared_entries_);
  }

  /// The address to call in place of `target`. If the pool is full, that is `target`.
  machine_word entry_for(hook_handler handler, machine_word target, machine_word detail, machine_word more = 0) const {
    const hook wanted{hook::ferry_signature, handler, target, {detail, more}};
    for (std::size_t i = 0; i < most_hooks && i < taken_; ++i)
      if (is_written_[i] && hook_of(i) == wanted) return address_of(entries_ + i);
    const std::size_t i = taken_++;
    if (i >= most_hooks) return target;
    hook_of(i) = wanted;
    is_written_[i] = true;
    return address_of(entries_ + i);
  }

  /// Whether a call of `code` comes to a hook of this pool, perhaps through those of other copies of Ferry.
  bool is_reached_from(machine_word code) const {
    for (const hook* link = nullptr; (link = hook_at(code)); code = link->target)
      if (code - address_of(entries_) < most_hooks * sizeof(hook_entry)) return true;
    return false;
  }

private:
  explicit hook_pool(const hook_entry* entries) : entries_(entries) {}

  hook& hook_of(std::size_t i) const { return *entries_[i].its_hook(); }

  const hook_entry* entries_;
  FERRY_DETAIL_SHARED static inline std::atomic<const hook_entry*> shared_entries_{nullptr};
  FERRY_DETAIL_SHARED static inline std::atomic<std::size_t> taken_{0};
  FERRY_DETAIL_SHARED static inline std::atomic<bool> is_written_[most_hooks]{};
};

} // namespace ferry::detail
