// The table of global variables that the plugin makes for ferry-managed.
#include "shared.hpp"

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <typeinfo>

#define EXPECT(condition)                                                                                              \
  ((condition) ? void() : (std::puts("failed: " #condition), std::fflush(stdout), std::_Exit(1)))

namespace {

struct entry {
  const char* address;
  std::uint64_t size, kind;
};
enum : std::uint64_t { variable, constant, in_own_chunks };
constexpr std::size_t chunk = 65536;
constexpr bool is_padded = !__has_feature(address_sanitizer);

struct table {
  const entry* entries;
  std::size_t count;
};
table tables[2];
int table_count = 0;

const entry* entry_in(const void* begin, std::size_t size) {
  for (const table& one : tables)
    for (std::size_t i = 0; i < one.count; ++i)
      if (std::uintptr_t(one.entries[i].address) - std::uintptr_t(begin) < size) return &one.entries[i];
  return nullptr;
}

bool is_listed(const void* address, std::size_t size, std::uint64_t kind) {
  const entry* found = entry_in(address, 1);
  return found && found->size == size && found->kind == kind;
}

template <class T> void expect_own_chunks(const T& large) {
  EXPECT(is_listed(&large, sizeof large, is_padded ? in_own_chunks : variable));
  if (!is_padded) return;
  const volatile auto address = std::uintptr_t(&large);
  EXPECT(address % chunk == 0);
  EXPECT(!entry_in(&large + 1, chunk - sizeof large % chunk));
}

struct outlives_main {
  outlives_main() { EXPECT(table_count == 2); }
  outlives_main(const outlives_main&) = delete;
  virtual ~outlives_main() { EXPECT(table_count == 2); }
} witness;

} // namespace

extern "C" void ferry_add_globals(const void* entries, std::size_t count) {
  EXPECT(table_count < 2);
  tables[table_count++] = {static_cast<const entry*>(entries), count};
}

extern "C" void ferry_remove_globals(const void* entries) {
  EXPECT(entries == tables[0].entries || entries == tables[1].entries);
  if (--table_count == 0) std::_Exit(0);
}

int number = 1;
long first[2] = {1, 2}, second[2] = {3, 4};
char whole_chunks[4 * chunk] = {5};
thread_local int per_thread;
[[gnu::section("named")]] char in_section[4 * chunk];
namespace ferry {
int own;
}

int main() {
  EXPECT(is_listed(&number, sizeof number, variable));
  EXPECT(is_listed(first, sizeof first, variable) && is_listed(second, sizeof second, variable));
  EXPECT(!entry_in(first + 2, 1) && !entry_in(second + 2, 1));
  EXPECT(is_listed(shared_static(), 3 * sizeof(int), variable));
  EXPECT(is_listed(literal_of_other(), sizeof "a literal", constant));
  EXPECT(is_listed(table_of_other(), 3 * sizeof(double), constant));
  EXPECT(is_listed(in_section, sizeof in_section, variable));
  expect_own_chunks(whole_chunks);
  expect_own_chunks(shared_large);
  EXPECT(first[1] == 2 && whole_chunks[0] == 5);
  EXPECT(!entry_in(&per_thread, 1) && !entry_in(&ferry::own, 1) && !entry_in(&typeid(witness), 1));
  // The test passes only if both tables are removed.
  return 1;
}
