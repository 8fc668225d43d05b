#include "context.hpp"

#include <ferry/algorithm.hpp>
#include <ferry_cuda/library.h>

using namespace ferry::detail::cuda;

namespace {

template <class Key> void sort(ferry::queue& q, void* start, unsigned* values, std::size_t count) {
  const std::span keys(static_cast<Key*>(start), count);
  if (values)
    ferry::sort_by_key(q, keys, std::span(values, count));
  else
    ferry::sort(q, keys);
}

} // namespace

cudaError_t ferry_cuda_sort(void* keys, size_t key_size, unsigned* values, size_t count) {
  return guarded([&] {
    (key_size == 4 ? sort<std::uint32_t> : sort<std::uint64_t>)(current_context().work, keys, values, count);
  });
}

cudaError_t ferry_cuda_add_up(const unsigned* from, unsigned* to, size_t count, const unsigned* start) {
  return guarded([&] {
    if (start)
      ferry::exclusive_scan(current_context().work, std::span(from, count), std::span(to, count), *start);
    else
      ferry::inclusive_scan(current_context().work, std::span(from, count), std::span(to, count));
  });
}
