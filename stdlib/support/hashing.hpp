// What libstdc++'s unordered containers call in its shared library. They must give the same values, or a container
// would have another order on the host.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace {

/// Says when a table grows, and to what size.
struct [[gnu::may_alias]] rehash_policy {
  float most_load;
  std::size_t most_elements; ///< For the table as it is. It is 0 before the first.

  void fit(std::size_t buckets) {
    most_elements = static_cast<std::size_t>(static_cast<double>(buckets) * static_cast<double>(most_load));
  }
};

constexpr std::size_t table_size_count = 304;

struct rehash_choice {
  bool is_due;
  std::size_t buckets;
};

/// Up to eight bytes, the first as the lowest.
std::uint64_t little_endian(const unsigned char* bytes, std::size_t count) {
  std::uint64_t word = 0;
  for (std::size_t i = 0; i < count; ++i) word |= std::uint64_t{bytes[i]} << 8 * i;
  return word;
}

} // namespace

// The labels end in the library's own symbols.
extern "C" {
extern const std::size_t table_sizes[table_size_count] __asm__("_ZNSt8__detail12__prime_listE");
std::size_t next_table_size(rehash_policy*,
                            std::size_t) __asm__("ferry_support__ZNKSt8__detail20_Prime_rehash_policy11_M_next_bktEm");
rehash_choice
choose_rehash(rehash_policy*, std::size_t, std::size_t,
              std::size_t) __asm__("ferry_support__ZNKSt8__detail20_Prime_rehash_policy14_M_need_rehashEmmm");
std::uint64_t hash_of_bytes(const unsigned char*, std::size_t,
                            std::uint64_t) __asm__("ferry_support__ZSt11_Hash_bytesPKvmm");

std::size_t next_table_size(rehash_policy* policy, std::size_t least) {
  if (least == 0) return 1;
  const std::size_t size = *std::lower_bound(table_sizes, table_sizes + table_size_count - 1, least);
  policy->fit(size);
  return size;
}

rehash_choice choose_rehash(rehash_policy* policy, std::size_t buckets, std::size_t elements, std::size_t added) {
  if (elements + added <= policy->most_elements) return {false, 0};
  constexpr std::size_t least_at_first = 11;
  const std::size_t wanted = std::max(elements + added, policy->most_elements == 0 ? least_at_first : 0);
  const double needed = static_cast<double>(wanted) / static_cast<double>(policy->most_load);
  if (needed >= static_cast<double>(buckets))
    return {true, next_table_size(policy, std::max(static_cast<std::size_t>(needed) + 1, 2 * buckets))};
  policy->fit(buckets);
  return {false, 0};
}

/// Austin Appleby's MurmurHash64A.
std::uint64_t hash_of_bytes(const unsigned char* bytes, std::size_t size, std::uint64_t seed) {
  constexpr std::uint64_t factor = 0xc6a4a7935bd1e995;
  const auto fold = [](std::uint64_t word) { return word ^ word >> 47; };
  std::uint64_t hash = seed ^ size * factor;
  for (; size >= 8; bytes += 8, size -= 8) hash = (hash ^ fold(little_endian(bytes, 8) * factor) * factor) * factor;
  if (size != 0) hash = (hash ^ little_endian(bytes, size)) * factor;
  return fold(fold(hash) * factor);
}

} // extern "C"
