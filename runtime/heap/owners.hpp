// Tells on whose behalf `malloc` is called: the runtime's, by a count in the thread, or else by the caller's address.
#pragma once

#include <ferry/runtime/heap/runtime_scope.hpp>
#include <ferry/runtime/heap/span.hpp>

#include <algorithm>
#include <link.h>
#include <optional>
#include <string_view>

namespace ferry::detail {

struct loaded_module {
  interval addresses{};
  std::string_view path{};
  std::size_t index = 0; ///< In the order of loading. The first is the executable.
};

/// The first for which `is_wanted` holds. Otherwise one with no addresses, whose index is the number of modules.
template <class Test> loaded_module find_module(Test is_wanted) {
  struct search {
    Test is_wanted;
    loaded_module found;
  } state{is_wanted, {}};
  const auto visit = [](dl_phdr_info* module, std::size_t, void* context) {
    search& state = *static_cast<search*>(context);
    interval addresses;
    for (const auto* part = module->dlpi_phdr; part != module->dlpi_phdr + module->dlpi_phnum; ++part)
      if (part->p_type == PT_LOAD) addresses.include(interval::at(module->dlpi_addr + part->p_vaddr, part->p_memsz));
    const bool is_found = state.is_wanted(addresses);
    state.found = is_found ? loaded_module{addresses, module->dlpi_name, state.found.index}
                           : loaded_module{.index = state.found.index + 1};
    return int{is_found};
  };
  dl_iterate_phdr(visit, &state);
  return state.found;
}

inline loaded_module module_around(std::uintptr_t address) {
  return find_module([address](interval module) { return module.overlaps(interval::at(address, 1)); });
}

/// Libraries that drive a GPU or a network. They keep megabytes that are linked together, and that no kernel needs.
inline bool is_named_as_driver(std::string_view path) {
  constexpr std::string_view starts[] = {"libcuda.", "libnvidia-", "libamdhip", "libhsa-", "libze_",
                                         "libmpi.",  "libmpich",   "libopen-",  "libpmix", "libfabric.",
                                         "libucp.",  "libucs.",    "libuct.",   "mca_"};
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return std::any_of(std::begin(starts), std::end(starts), [&](auto start) { return name.starts_with(start); });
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

/// A set of modules that only grows, with no lock.
class module_set {
public:
  bool is_full() const { return count_.load(std::memory_order_relaxed) >= most; }

  void add(interval module) {
    if (is_full() || (has(module.begin) && has(module.end - 1))) return;
    if (const std::size_t place = count_++; place < most) modules_[place].set(module);
  }

  bool has(std::uintptr_t code) const {
    const std::size_t count = std::min(count_.load(std::memory_order_relaxed), most);
    return std::any_of(modules_, modules_ + count, [code](const module_range& one) { return one.has(code); });
  }

private:
  static constexpr std::size_t most = 256;

  std::atomic<std::size_t> count_{0};
  module_range modules_[most];
};

class code_owner_map {
public:
  /// Call it first, while only the modules that the program links are loaded.
  void note_system(interval executable, interval c_library, interval loader) {
    linked_modules_ = find_module([](interval) { return false; }).index;
    loader_.set(loader);
    c_library_.set(c_library);
    executable_.set(executable);
  }

  void note_program(interval module) { programs_.add(module); }

  bool is_executable(std::uintptr_t code) const { return executable_.has(code); }

  /// For code that allocates. Empty for a driver's, whose memory is not managed.
  std::optional<block_owner> owner_of(std::uintptr_t code) {
    if (executable_.has(code) || programs_.has(code)) return block_owner::program;
    if (c_library_.has(code) || loader_.has(code)) return block_owner::c_library;
    if (libraries_.has(code)) return block_owner::library;
    if (drivers_.has(code) || meets_driver_at(code)) return {};
    return block_owner::library;
  }

private:
  /// An OpenCL driver and its parts are known by this: the program does not link them, and they first allocate in a
  /// call of the runtime's. Later they do so in threads of their own too.
  [[gnu::cold, gnu::noinline]] bool meets_driver_at(std::uintptr_t code) {
    if (libraries_.is_full() || drivers_.is_full()) return false;
    const loaded_module module = module_around(code);
    if (module.addresses.empty()) {
      // It was compiled at run time, and so was the code around it.
      libraries_.add(interval::at(code / chunk_size * chunk_size, chunk_size));
      return false;
    }
    const bool is_driver = is_named_as_driver(module.path) || (runtime_depth != 0 && module.index >= linked_modules_);
    (is_driver ? drivers_ : libraries_).add(module.addresses);
    return is_driver;
  }

  module_range executable_, c_library_, loader_;
  module_set programs_, libraries_, drivers_;
  std::size_t linked_modules_ = 0;
};

FERRY_DETAIL_SHARED inline constinit code_owner_map code_owners;

/// From now on, what the module with this address allocates is the program's.
inline void note_program_module(const void* address_in_it) {
  code_owners.note_program(module_around(address_of(address_in_it)).addresses);
}

} // namespace ferry::detail
