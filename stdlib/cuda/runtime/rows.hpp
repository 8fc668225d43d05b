// Copies and fills of pitched memory. A command for each row costs a GPU 10 us, so a kernel does those of many rows.
#pragma once

#include "context.hpp"

namespace ferry::detail::cuda {

struct rows {
  const void* start;
  std::size_t pitch;

  /// The bytes from the first row's start to the last one's end.
  std::size_t extent(std::size_t width, std::size_t height) const { return (height - 1) * pitch + width; }
};

/// With fewer, the kernel would not repay its build.
constexpr std::size_t many_rows = 64;

/// All of the memory must be the queue's device's.
void copy_rows_on_device(queue& work, rows to, rows from, std::size_t width, std::size_t height);
void fill_rows_on_device(queue& work, rows to, std::byte value, std::size_t width, std::size_t height);

} // namespace ferry::detail::cuda
