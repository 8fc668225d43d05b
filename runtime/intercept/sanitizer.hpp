// AddressSanitizer is usually linked into the program, whose calls then reach its interceptors without any import slot.
// Each interceptor goes on to the C library through a variable, so the hook is put there instead.
// That would not do for ThreadSanitizer, which ignores synchronisation within an interceptor.
#pragma once

#include <ferry/runtime/heap/owners.hpp>
#include <ferry/runtime/intercept/imports.hpp>

namespace ferry::detail {

class linked_sanitizer {
public:
  linked_sanitizer() {
    const interval program = find_module([](interval) { return true; }).addresses;
    if (program.holds(look_up_for("", "__asan_init"))) program_ = program;
  }

  bool is_present() const { return !program_.empty(); }
  bool is_interceptor(machine_word function) const { return is_present() && program_.holds(function); }

  /// The function that the interceptor of that name goes on to; 0 if there is no such interceptor.
  machine_word function_behind(const char* name) const {
    return is_interceptor(look_up_for("", name)) ? look_up_in(RTLD_NEXT, name, nullptr) : 0;
  }

  /// Calls `visit` with each word of the program's variables that points outside the program. The sanitizer's are not
  /// exported, but no other can have the address of a function that it intercepts.
  [[gnu::no_sanitize_address]] void for_each_pointer(auto visit) const {
    interval variables;
    for_each_module([&](const dl_phdr_info& program) {
      variables = module_imports(program).variables();
      return false;
    });
    for (machine_word at = round_up(variables.begin, sizeof at); at + sizeof at <= variables.end; at += sizeof at)
      if (const machine_word value = *pointer_to<machine_word>(at); value != 0 && !program_.holds(value))
        visit(pointer_to<machine_word>(at), value);
  }

private:
  interval program_;
};

} // namespace ferry::detail
