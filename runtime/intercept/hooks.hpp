// Hooks: addresses that can be called in place of any function whose arguments are integers or pointers.
#pragma once

#include <ferry/runtime/support/basics.hpp>
#include <ferry/runtime/support/interval.hpp>

#include <cstring>
#include <dlfcn.h>
#include <link.h>
#include <type_traits>
#include <utility>

namespace ferry::detail {

/// An argument or a result, as it lies in a register. The upper half of an `int` is arbitrary.
using machine_word = std::uintptr_t;

template <class T> T* pointer_to(machine_word address) { return reinterpret_cast<T*>(as_pointer(address)); }
template <class F> machine_word address_of_function(F* function) { return reinterpret_cast<machine_word>(function); }

/// Calls the function at `address`.
template <class... Words> machine_word call_address(machine_word address, Words... arguments) {
  return __builtin_bit_cast(machine_word (*)(Words...), address)(arguments...);
}

class hooked_call;

/// Returns where the call goes on, with its arguments and its caller as they were; or 0 if it has been answered.
using hook_handler = machine_word (*)(hooked_call&);

/// Copies of the runtime that share no symbols read each other's hooks, so the first three members never change.
struct hook {
  static constexpr std::uint64_t ferry_signature = 0x6b68'7972'7265'4601;

  std::uint64_t signature;
  hook_handler handler;
  machine_word target;     ///< What would have been called without the hook.
  machine_word details[2]; ///< For the handler.

  friend bool operator==(const hook&, const hook&) = default;
};

/// The stack of a call that has entered a hook, as the trampoline below lays it out.
class hooked_call : immovable {
public:
  static constexpr std::size_t arguments_in_registers = 6;

  const hook& entered() const { return *entered_; }

  [[gnu::no_sanitize_address]] machine_word operator[](std::size_t i) const {
    // Further arguments are in the caller's frame.
    if (i >= arguments_in_registers) return pointer_to<machine_word>(address_of(this + 1))[i - arguments_in_registers];
    return registers_[i];
  }
  int integer(std::size_t i) const { return static_cast<int>((*this)[i]); }
  template <class T> T* pointer(std::size_t i) const { return pointer_to<T>((*this)[i]); }
  void replace(std::size_t i, const void* pointer) { registers_[i] = address_of(pointer); }

  /// Calls the target with the first `Count` arguments. It ignores those that it does not have.
  template <std::size_t Count = arguments_in_registers> machine_word call_target() const {
    return [this]<std::size_t... I>(std::index_sequence<I...>) {
      return call_address(entered_->target, (*this)[I]...);
    }(std::make_index_sequence<Count>());
  }

  /// A handler returns one of these two.
  machine_word go_on() const { return entered_->target; }
  machine_word answer(machine_word result) {
    result_ = result;
    return 0;
  }

private:
  machine_word registers_[arguments_in_registers];
  machine_word result_; ///< Until there is one, what a variadic function expects in the same register.
  const hook* entered_;
  [[maybe_unused]] machine_word padding_, return_address_;
};

/// A function has one hook for each of its definitions, and so has each of the program's handlers of SIGSEGV.
inline constexpr std::size_t most_hooks = 640;

/// The code of one hook: `endbr64; lea hook(%rip), %r11; jmp trampoline`.
struct [[gnu::packed]] hook_entry {
  static constexpr unsigned char expected_start[] = {0xf3, 0x0f, 0x1e, 0xfa, 0x4c, 0x8d, 0x1d};

  unsigned char start[sizeof expected_start];
  std::int32_t distance_to_hook; ///< From `jump`.
  unsigned char jump[5];
};

[[gnu::visibility("hidden")]] inline hook hooks_of_this_module[most_hooks];

#ifdef __GCC_HAVE_DWARF2_CFI_ASM
#define FERRY_DETAIL_STACK_GROWS(bytes) ".cfi_adjust_cfa_offset " #bytes "\n"
#else
#define FERRY_DETAIL_STACK_GROWS(bytes)
#endif

/// Returns the entry of each of `hooks_of_this_module`. They follow its own code, and the trampoline follows them.
/// It is assembly because a call must be able to go on with no frame of Ferry's left, whatever its arguments.
[[gnu::naked, gnu::noinline, gnu::visibility("hidden")]] inline const hook_entry* entries_of_this_module() {
  // clang-format off
  asm(".att_syntax\n"
      "  lea 1f(%%rip), %%rax\n"
      "  ret\n"
      "  .p2align 4\n"
      "1:\n"
      "  .set .Lferry_hook_offset, 0\n"
      "  .rept %c[count]\n"
      "  endbr64\n"
      "  lea %c[hooks] + .Lferry_hook_offset(%%rip), %%r11\n"
      "  .set .Lferry_hook_offset, .Lferry_hook_offset + %c[hook_size]\n"
      "  .byte 0xe9\n" // The long form of `jmp`, so that all entries have one size.
      "  .long 2f - . - 4\n"
      "  .endr\n"
      "2:\n"
      "  .irp saved, r11, r11, rax, r9, r8, rcx, rdx, rsi, rdi\n"
      "  push %%\\saved\n" FERRY_DETAIL_STACK_GROWS(8)
      "  .endr\n"
      "  mov %%rsp, %%rdi\n"
      "  call *%c[handler](%%r11)\n"
      "  mov %%rax, %%r11\n"
      "  .irp saved, rdi, rsi, rdx, rcx, r8, r9, rax, r10, r10\n"
      "  pop %%\\saved\n" FERRY_DETAIL_STACK_GROWS(-8)
      "  .endr\n"
      "  test %%r11, %%r11\n"
      "  jz 3f\n"
      "  jmp *%%r11\n"
      "3:ret\n"
      :
      : [hooks] "i"(hooks_of_this_module), [count] "i"(most_hooks), [hook_size] "i"(sizeof(hook)),
        [handler] "i"(offsetof(hook, handler)));
  // clang-format on
}

#undef FERRY_DETAIL_STACK_GROWS

/// The hook of any copy of Ferry that a function pointer enters, or null. The pointer may be SIG_DFL or SIG_IGN.
[[gnu::no_sanitize_address]] inline const hook* hook_at(machine_word code) {
  constexpr machine_word lowest_code = 4096;
  if (code < lowest_code || code % sizeof(hook_entry) != 0) return nullptr;
  const auto* entry = pointer_to<const hook_entry>(code);
  if (std::memcmp(entry->start, hook_entry::expected_start, sizeof entry->start) != 0) return nullptr;
  const auto* found = pointer_to<const hook>(address_of(entry->jump) + entry->distance_to_hook);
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

  hook& hook_of(std::size_t i) const {
    return *pointer_to<hook>(address_of(entries_[i].jump) + entries_[i].distance_to_hook);
  }

  const hook_entry* entries_;
  FERRY_DETAIL_SHARED static inline std::atomic<const hook_entry*> shared_entries_{nullptr};
  FERRY_DETAIL_SHARED static inline std::atomic<std::size_t> taken_{0};
  FERRY_DETAIL_SHARED static inline std::atomic<bool> is_written_[most_hooks]{};
};

} // namespace ferry::detail
