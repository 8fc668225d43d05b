// What each file of a program that is built with ferry-managed calls as it is loaded and unloaded. It needs `malloc`,
// so the linker takes Ferry's too, unless the program already has another.
#pragma once

#include <ferry/runtime/managed/manager.hpp>

namespace ferry::detail {

inline bool has_managed_malloc() {
  // The compiler must not leave the call out.
  void* volatile block = std::malloc(1);
  const bool is_managed = managed_heap::holds(address_of(block));
  std::free(block);
  return is_managed;
}

extern "C" [[gnu::used]] inline void ferry_add_globals(const global_variable* table, std::size_t count) {
  note_program_module(table);
  static const bool is_managed = has_managed_malloc();
  const runtime_scope own_allocations;
  memory_manager& manager = memory_manager::instance();
  manager.expect_whole_heap(is_managed);
  if (is_managed) manager.record().add_globals({table, count});
}

extern "C" [[gnu::used]] inline void ferry_remove_globals(const global_variable* table) {
  const runtime_scope own_allocations;
  memory_manager::instance().record().remove_globals(table);
}

} // namespace ferry::detail
