// Tells on whose behalf `malloc` is called: the runtime's, by a count in the thread, or else by the caller's address.
#pragma once

#include <ferry/runtime/heap/span.hpp>
#include <ferry/runtime/support/basics.hpp>

#include <link.h>

namespace ferry::detail {

/// While it is not zero, this thread's `malloc` is the C library's, whose memory is never protected.
FERRY_DETAIL_SHARED inline constinit thread_local unsigned runtime_depth = 0;

/// Compilers assume that `malloc` reads no variable. The fences stop them from dropping the count around a call of it.
class runtime_scope : immovable {
public:
  runtime_scope() {
    ++runtime_depth;
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  ~runtime_scope() {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    --runtime_depth;
  }
};

/// The addresses of the first loaded module for which `is_wanted(addresses)` holds. The first of all is the executable.
template <class Test> interval find_module(Test is_wanted) {
  struct search {
    Test is_wanted;
    interval found;
  } state{is_wanted, {}};
  const auto visit = [](dl_phdr_info* module, std::size_t, void* context) {
    interval addresses;
    for (const auto* part = module->dlpi_phdr; part != module->dlpi_phdr + module->dlpi_phnum; ++part)
      if (part->p_type == PT_LOAD) addresses.include(interval::at(module->dlpi_addr + part->p_vaddr, part->p_memsz));
    search& state = *static_cast<search*>(context);
    if (!state.is_wanted(addresses)) return 0;
    state.found = addresses;
    return 1;
  };
  dl_iterate_phdr(visit, &state);
  return state.found;
}

inline interval module_around(std::uintptr_t address) {
  return find_module([address](interval module) { return module.overlaps(interval::at(address, 1)); });
}

/// The addresses of a module, which other threads may test while they are being set.
class module_range {
public:
  void set(interval addresses) {
    begin_.store(addresses.begin, std::memory_order_relaxed);
    size_.store(addresses.size(), std::memory_order_release);
  }
  bool has(std::uintptr_t address) const {
    const std::size_t size = size_.load(std::memory_order_acquire);
    return address - begin_.load(std::memory_order_relaxed) < size;
  }

private:
  std::atomic<std::uintptr_t> begin_{0};
  std::atomic<std::size_t> size_{0};
};

class code_owner_map {
public:
  /// `owner_of` knows these three only from then on.
  void note_system(interval executable, interval c_library, interval loader) {
    loader_.set(loader);
    c_library_.set(c_library);
    executable_.set(executable);
  }

  /// The loader's lock keeps calls apart, as they come from constructors. Modules beyond the limit stay libraries.
  void note_program(interval module) {
    const std::size_t count = program_count_.load(std::memory_order_relaxed);
    const bool is_known = is_noted_program(module.begin) && is_noted_program(module.end - 1);
    if (module.empty() || is_known || count == most_programs) return;
    programs_[count].set(module);
    program_count_.store(count + 1, std::memory_order_release);
  }

  block_owner owner_of(std::uintptr_t code) const {
    if (executable_.has(code)) [[likely]]
      return block_owner::program;
    if (c_library_.has(code) || loader_.has(code)) return block_owner::c_library;
    return is_noted_program(code) ? block_owner::program : block_owner::library;
  }

private:
  static constexpr std::size_t most_programs = 256;

  bool is_noted_program(std::uintptr_t code) const {
    const std::size_t count = program_count_.load(std::memory_order_acquire);
    for (std::size_t i = 0; i < count; ++i)
      if (programs_[i].has(code)) return true;
    return false;
  }

  module_range executable_, c_library_, loader_;
  std::atomic<std::size_t> program_count_{0};
  module_range programs_[most_programs];
};

FERRY_DETAIL_SHARED inline constinit code_owner_map code_owners;

/// From now on, what the module with this address allocates is the program's.
inline void note_program_module(const void* address_in_it) {
  code_owners.note_program(module_around(address_of(address_in_it)));
}

} // namespace ferry::detail
