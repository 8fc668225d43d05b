// A hook, and a call that has entered one.
#pragma once

#include <ferry/runtime/support/basics.hpp>
#include <ferry/runtime/support/interval.hpp>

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

/// The stack of a call that has entered a hook, as trampoline.hpp lays it out.
class hooked_call : immovable {
public:
#ifdef __aarch64__
  static constexpr std::size_t arguments_in_registers = 8;
#else
  static constexpr std::size_t arguments_in_registers = 6;
#endif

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
  machine_word result_; ///< Until there is one, the one other register that a call may need.
  const hook* entered_;
  [[maybe_unused]] machine_word padding_, return_address_;
};

} // namespace ferry::detail
