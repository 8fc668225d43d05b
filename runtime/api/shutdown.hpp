// The end of the process. A driver's exit handlers are registered when it is loaded, so they run before the
// destructors of most global objects.
#pragma once

#include <ferry/runtime/api/forks.hpp>
#include <ferry/runtime/capture/managed_memory.hpp>
#include <ferry/runtime/queue/background.hpp>

#include <dlfcn.h>
#include <sys/auxv.h>

// NOLINTNEXTLINE(*-reserved-identifier): the C library defines it, and no header of its declares it.
extern "C" void __cxa_finalize(void* module);

namespace ferry::detail {

/// The program's module, while its destructors are to be run ahead of the drivers' handlers.
FERRY_DETAIL_SHARED inline void* early_module = nullptr;
FERRY_DETAIL_SHARED inline bool is_running_destructors = false;

[[gnu::cold]] inline void shut_down() {
  if (is_running_destructors || drivers != driver_phase::running) return;
  background_builds::instance().close();
  // Work that began after its thread had waited.
  if (const std::vector<device_state*>* all = known_devices)
    for (device_state* device : *all) {
      device_lock lock(device->mutex, std::try_to_lock);
      if (!lock || device->info.traits.runs_on_wait) continue;
      for (std::size_t i = 0; i < device->queues.size(); ++i)
        if (const std::shared_ptr<queue_state> q = device->queues[i].lock()) drain(*q, nullptr, lock);
    }
  if (managed()) managed()->shut_down();
  drivers = driver_phase::shut_down;
}

/// Call it once the drivers have loaded, so that the handler runs before theirs.
inline void watch_for_exit() {
  if (std::atexit(shut_down) != 0) raise("cannot register an exit handler");
  // The back ends' virtual functions are this module's, and other modules may call them.
  if (Dl_info own{}; dladdr(reinterpret_cast<void*>(&shut_down), &own) != 0)
    dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

/// Such a driver's state in the main thread is gone before any exit handler runs.
inline bool needs_fresh_thread() {
  const std::vector<device_state*>* all = known_devices;
  return all && std::any_of(all->begin(), all->end(), [](device_state* one) { return one->info.traits.runs_on_wait; });
}

[[gnu::cold]] inline void run_destructors_early() {
  if (drivers != driver_phase::running) return;
  const auto run = [](void* module) -> void* {
    __cxa_finalize(module);
    return nullptr;
  };
  is_running_destructors = true;
  if (pthread_t fresh{}; needs_fresh_thread() && pthread_create(&fresh, nullptr, run, early_module) == 0)
    pthread_join(fresh, nullptr);
  else
    run(early_module);
  is_running_destructors = false;
  shut_down();
}

inline bool is_in_main_program(const void* address) {
  Dl_info own{}, program{};
  return dladdr(address, &own) != 0 && dladdr(as_pointer(getauxval(AT_PHDR)), &program) != 0 &&
         own.dli_fbase == program.dli_fbase;
}

/// The plugin calls this at the start of a module in which a destructor or an exit handler uses a device. The main
/// program's then run, in their usual order, ahead of every other module's. A library's cannot: the program's may
/// still need it.
extern "C" [[gnu::used]] FERRY_API void ferry_keep_drivers_for_destructors(void* module) {
  // The main thread's own objects are destroyed before any exit handler runs, and the latest handler runs first.
  struct last_word {
    ~last_word() { std::atexit(run_destructors_early); }
  };
  if (!is_in_main_program(module)) return;
  early_module = module;
  static thread_local const last_word of_main_thread;
}

} // namespace ferry::detail
