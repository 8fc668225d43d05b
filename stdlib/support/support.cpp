// The parts of the C library and of the compiler's runtime that kernels call. This file becomes bitcode inside the
// plugin, which uses `ferry_support_NAME` wherever a kernel calls `NAME`. It can define no global variables.
#include "allocation.hpp"
#include "complex.hpp"
#include "grids.hpp"
#include "halves.hpp"
#include "hashing.hpp"
#include "heap.hpp"
#include "lasting_heap.hpp"
#include "lists.hpp"
#include "math.hpp"
#include "print.hpp"
#include "strings.hpp"
#include "text.hpp"
#include "threads.hpp"
#include "trees.hpp"

namespace {

using address_entry = __attribute__((address_space(1))) const ferry::detail::address_entry;
using address_header = __attribute__((address_space(1))) const ferry::detail::address_header;
using entry_number = __attribute__((address_space(1))) const std::uint32_t;

template <class T> T fetch_add(T* target, T step, int order) {
  return order == __ATOMIC_RELAXED ? __atomic_fetch_add(target, step, __ATOMIC_RELAXED)
                                   : __atomic_fetch_add(target, step, __ATOMIC_SEQ_CST);
}

} // namespace

extern "C" {

float ferry_support_fetch_add_f32(float* target, float step, int order) { return fetch_add(target, step, order); }
double ferry_support_fetch_add_f64(double* target, double step, int order) { return fetch_add(target, step, order); }

/// The entry of the address table that holds `address`, or else the one for all other addresses.
address_entry* ferry_support_find_address(address_header* table, std::uint64_t address) {
  auto* entries = reinterpret_cast<address_entry*>(table + 1);
  if (const std::uint64_t chunk = (address >> ferry::detail::chunk_shift) - table->first_chunk; chunk < table->chunks)
    if (const std::uint32_t number = reinterpret_cast<entry_number*>(entries + table->index)[chunk]; number != 0)
      return entries + number;
  const std::uint64_t count = table->searched;
  // Null, or with the tag of the kernel's own memory.
  if (address - 1 >= std::uint64_t{1} << 56) return entries + count;
  if (const std::uint64_t mask = table->hash_mask; mask != 0) {
    entry_number* const places = reinterpret_cast<entry_number*>(entries + table->index);
    for (std::uint32_t at = ferry::detail::hash_of_granule(address); places[at & mask] != 0; ++at)
      if (address_entry* const one = entries + places[at & mask] - 1; address - one->begin <= one->end - one->begin)
        return one;
  }
  std::uint64_t low = 0;
  for (std::uint64_t high = count; low < high;) {
    const std::uint64_t middle = (low + high) / 2;
    if (entries[middle].end < address)
      low = middle + 1;
    else
      high = middle;
  }
  return entries + (entries[low].begin <= address ? low : count);
}

} // extern "C"
