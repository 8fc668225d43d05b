// Respells a form's OpenCL C as C99 or as CUDA. The statements stay the emitter's own.
#pragma once

#include "source/entry_point.hpp"

namespace ferry::tools {

/// The kernel as the function `ferry_body`, with its tables and the functions that it calls.
///
/// Its parameters are the form's own, each scalar as a `uint64_t`. In C, these come before them where it needs them:
/// `ferry_item`, the item's state; `ferry_shared`, the group's variables; and for `parallel_items`, the arrays
/// `ferry_id` and `ferry_shape`. C runs each group, or each index of a flat launch, as a piece of its own.
struct kernel_body {
  std::string text;
  /// It returns at each barrier, and leaves in `ferry_item->resume` where to go on, or -1 at its end.
  /// A body with large arrays keeps them there too.
  bool has_state = false;
  std::uint64_t shared_bytes = 0;
};

kernel_body translate_body(const entry_point& entry);

} // namespace ferry::tools
