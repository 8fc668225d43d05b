// The thread that brings memory home. It takes no lock that a faulting thread can hold, and none of its own memory can
// be protected.
#pragma once

#include <ferry/runtime/managed/residency.hpp>
#include <ferry/runtime/support/helper_thread.hpp>

#include <climits>

namespace ferry::detail {

/// An instruction as a module's file and an address in that, which `ferry profile` turns into a line.
[[gnu::cold]] inline json describe_caller(const void* instruction) {
  struct search {
    std::uintptr_t address;
    std::string file{};
  } wanted{address_of(instruction)};
  const auto look = [](dl_phdr_info* module, std::size_t, void* data) {
    search& wanted = *static_cast<search*>(data);
    for (const ElfW(Phdr) & part : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
      if (part.p_type != PT_LOAD || !interval::at(module->dlpi_addr + part.p_vaddr, part.p_memsz).holds(wanted.address))
        continue;
      char path[PATH_MAX];
      const char* const name = *module->dlpi_name != '\0' ? module->dlpi_name : "/proc/self/exe";
      wanted = {wanted.address - module->dlpi_addr, realpath(name, path) ? path : name};
      return 1;
    }
    return 0;
  };
  dl_iterate_phdr(look, &wanted);
  return json::object({{"file", wanted.file}, {"address", wanted.address}});
}

class home_service : immovable {
public:
  /// Returns whether the thread runs.
  bool start(residency& state, trace_file* trace) {
    state_ = &state;
    trace_ = trace;
    home_requests.open();
    const auto run = [](void* self) -> void* { static_cast<home_service*>(self)->serve_for_ever(); };
    return start_lasting_thread("ferry-home", run, this);
  }

private:
  [[noreturn]] void serve_for_ever() {
    const runtime_scope own_allocations;
    for (;;) {
      home_requests.serve_next([&](const home_request& request) { serve(request); });
      read_on();
    }
  }

  void read_on() {
    std::unique_lock lock(*state_);
    const std::size_t fetched = state_->continue_scan();
    lock.unlock();
    if (trace_ && fetched != 0) note(fetched);
  }

  void serve(const home_request& request) {
    std::unique_lock lock(*state_);
    const std::uint64_t edition = protection_edition;
    const std::size_t fetched = request.bytes.empty() ? state_->bring_all_home()
                                : request.is_fault    ? state_->bring_home_around(request.bytes.begin, request.wanted)
                                                      : state_->bring_home(request.bytes, request.wanted);
    const bool has_changed_anything = edition != protection_edition;
    lock.unlock();
    if (!trace_ || !has_changed_anything) return;
    remember_cause(request);
    note(fetched);
  }

  [[gnu::cold]] void remember_cause(const home_request& request) {
    cause_writes_ = request.wanted == chunk_state::open;
    cause_ = json::array();
    // All but a faulting instruction are return addresses, which may belong to the next line.
    for (std::size_t i = 0; i < request.callers.size(); ++i)
      cause_.add(describe_caller(static_cast<const char*>(request.callers[i]) - (i == 0 && request.is_fault ? 0 : 1)));
  }

  [[gnu::cold]] void note(std::size_t fetched) const {
    trace_->note("home", "managed", json::object({{"bytes", fetched}, {"writes", cause_writes_}, {"callers", cause_}}));
  }

  residency* state_ = nullptr;
  trace_file* trace_ = nullptr;
  json cause_ = json::array(); ///< The callers of the last request that changed anything.
  bool cause_writes_ = false;
};

} // namespace ferry::detail
