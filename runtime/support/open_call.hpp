// What launches must know of the standard call that they are part of; see api/standard_calls.hpp.
#pragma once

#include <ferry/runtime/support/config.hpp>
#include <ferry/runtime/support/interval.hpp>

#include <cstring>
#include <span>
#include <string>

namespace ferry::detail {

struct open_call {
  /// The call's iterators, functions and values. Each of its kernels may follow the pointers in them, as the elements
  /// that lead there may be passing through temporary memory.
  std::span<const byte_range> arguments;
  std::string label{}; ///< For the trace, in place of its kernels' locations.

  bool may_stay = false;    ///< It is small, so its first launch refuses if all its memory is at home.
  bool has_stayed = false;  ///< That has happened.
  bool has_effects = false; ///< A kernel may have changed what the program can see, so it cannot start anew.

  void for_each_word(auto visit) const {
    for (const byte_range& one : arguments)
      for (std::size_t at = 0; at + sizeof(void*) <= one.size; at += sizeof(void*)) {
        std::uintptr_t word = 0;
        std::memcpy(&word, static_cast<const char*>(one.data) + at, sizeof word);
        visit(word);
      }
  }
};

/// Null unless the thread is in such a call.
FERRY_DETAIL_SHARED inline constinit thread_local open_call* this_call = nullptr;

} // namespace ferry::detail
