// The allocation functions of ferry-managed keep the C library's promises, and a kernel can reach all that they give.
#include "cases.hpp"

#include <algorithm>
#include <cstdint>
#include <malloc.h>
#include <new>

namespace {

constexpr std::size_t large = cell_count * sizeof(int);
/// The compiler must not judge the calls that use it.
const volatile std::size_t too_large = SIZE_MAX / 2 + 2;

bool all_are(const void* block, std::size_t bytes, int value) {
  const int* const cells = static_cast<const int*>(block);
  const std::size_t count = bytes / sizeof(int);
  return std::all_of(cells, cells + count, [=](int cell) { return cell == value; });
}

/// Leaves the block full of sevens, by way of a kernel.
void* use(void* block, std::size_t bytes, std::size_t alignment = alignof(std::max_align_t)) {
  CHECK(block != nullptr && reinterpret_cast<std::uintptr_t>(block) % alignment == 0);
  CHECK(malloc_usable_size(block) >= bytes);
  std::fill_n(static_cast<int*>(block), bytes / sizeof(int), 6);
  add_one(static_cast<int*>(block), bytes / sizeof(int));
  return block;
}

void use_and_free(void* block, std::size_t bytes, std::size_t alignment) {
  CHECK(all_are(use(block, bytes, alignment), bytes, 7));
  std::free(block);
}

bool was_refused(const void* block, int reason) {
  const bool has_reason = errno == reason;
  errno = 0;
  return !block && has_reason;
}

void check_calloc() {
  CHECK(was_refused(std::calloc(too_large, 2), ENOMEM));
  CHECK(was_refused(std::malloc(too_large), ENOMEM));
  for (const std::size_t bytes : {std::size_t{40}, large}) {
    std::free(use(std::malloc(bytes), bytes));
    void* const zeros = std::calloc(bytes, 1);
    CHECK(all_are(zeros, bytes, 0));
    use_and_free(zeros, bytes, 16);
  }
}

// NOLINTBEGIN(bugprone-suspicious-realloc-usage): a failure ends the test.
void check_realloc() {
  std::size_t size = 16;
  void* block = std::realloc(nullptr, size);
  for (const std::size_t next : {std::size_t{1000}, large, 40 * large, large, std::size_t{16}}) {
    use(block, size);
    CHECK(size < large || is_protected(block));
    CHECK(was_refused(std::realloc(block, too_large), ENOMEM));
    CHECK(was_refused(reallocarray(block, too_large, 2), ENOMEM));
    block = std::realloc(block, next);
    CHECK(all_are(block, std::min(size, next), 7));
    size = next;
  }
  CHECK(std::realloc(block, 0) == nullptr);
}
// NOLINTEND(bugprone-suspicious-realloc-usage)

void check_alignment() {
  void* block = nullptr;
  for (const std::size_t wrong : {0, 4, 24}) CHECK(posix_memalign(&block, wrong, 8) == EINVAL && !block);
  CHECK(posix_memalign(&block, 64, too_large) == ENOMEM && !block);
  CHECK(was_refused(memalign(too_large, 8), EINVAL));
  for (const std::size_t alignment : {8, 64, 4096, 1 << 21}) {
    CHECK(posix_memalign(&block, alignment, 100) == 0);
    use_and_free(block, 100, alignment);
    use_and_free(std::aligned_alloc(alignment, alignment), alignment, alignment);
    use_and_free(memalign(alignment, 100), 100, alignment);
  }
  const std::size_t page = getpagesize();
  use_and_free(valloc(100), 100, page);
  use_and_free(pvalloc(100), page, page);
}

void check_usable_size() {
  CHECK(malloc_usable_size(nullptr) == 0);
  for (const std::size_t bytes : {std::size_t{0}, std::size_t{100}, large + 1}) {
    void* const block = std::malloc(bytes);
    use_and_free(block, malloc_usable_size(block), 16);
  }
}

void check_new() {
  constexpr std::align_val_t wide{256};
  operator delete(use(operator new(100), 100));
  operator delete[](use(operator new[](100, wide), 100, 256), wide);
  CHECK(operator new(too_large, std::nothrow) == nullptr);
  CHECK(operator new[](too_large, wide, std::nothrow) == nullptr);

  static int calls_of_handler = 0;
  std::set_new_handler([] {
    if (++calls_of_handler == 2) std::set_new_handler(nullptr);
  });
  bool has_thrown = false;
  try {
    operator delete(operator new(too_large));
  } catch (const std::bad_alloc&) {
    has_thrown = true;
  }
  CHECK(has_thrown && calls_of_handler == 2);
}

} // namespace

int main() {
  check_calloc();
  check_realloc();
  check_alignment();
  check_usable_size();
  check_new();
  std::puts("all hold");
}
