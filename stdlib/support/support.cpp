// The parts of the C library and of the compiler's runtime that kernels call. This file becomes bitcode inside the
// plugin, which uses `ferry_support_NAME` wherever a kernel calls `NAME`. It can have no global variables.
#include "complex.hpp"
#include "containers.hpp"
#include "math.hpp"
#include "print.hpp"
#include "text.hpp"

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
