// Copies between any two kinds of memory. The addresses say which way each goes.
#pragma once

#include "rows.hpp"

namespace ferry::detail::cuda {

/// With `completion::later`, it still waits if the host's side is not pinned.
void copy(void* to, const void* from, std::size_t size, completion wait);

void copy_rows(rows to, rows from, std::size_t width, std::size_t height, completion wait);

inline void check_kind(cudaMemcpyKind kind) {
  require(static_cast<unsigned>(kind) <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
}

inline void* offset_by(const void* start, std::size_t bytes) { return as_pointer(address_of(start) + bytes); }

} // namespace ferry::detail::cuda
