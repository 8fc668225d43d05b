// How a host function that the plugin makes tells the runtime about a container whose elements are not in one row.
#pragma once

#include <ferry/runtime/support/interval.hpp>

namespace ferry::detail {

/// A node, a block or a table.
struct fragment {
  byte_range bytes;
  byte_range elements{}; ///< Those of the bytes that are the container's elements.
};

/// The program and the runtime may have different standard libraries, so they share only plain functions.
struct fragment_sink {
  void* context;
  void (*take)(void* context, fragment found);

  void operator()(fragment found) const { take(context, found); }
};

using fragment_lister = void(const void* container, fragment_sink sink);

} // namespace ferry::detail
