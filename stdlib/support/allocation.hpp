// The C library's other ways to allocate. The compiler itself knows `malloc`, `aligned_alloc` and `free`.
#pragma once

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <cstring>

extern "C" {

/// How many bytes may be copied from a block.
std::size_t room_in_block(const void* block) __asm__("ferry.room");

void* ferry_support_calloc(std::size_t count, std::size_t size) {
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes)) bytes = SIZE_MAX;
  return std::memset(std::malloc(bytes), 0, bytes);
}

void* ferry_support_realloc(void* block, std::size_t size) {
  // Only a pointer that is read from memory has its extent looked up.
  void* const volatile stored = block;
  void* const old = stored;
  void* const moved = size != 0 || !old ? std::malloc(size) : nullptr;
  if (old && moved) {
    const std::size_t room = room_in_block(old);
    std::memcpy(moved, old, size < room ? size : room);
  }
  std::free(old);
  return moved;
}

int ferry_support_posix_memalign(void** result, std::size_t alignment, std::size_t size) {
  if (alignment < sizeof(void*) || (alignment & (alignment - 1)) != 0) return EINVAL;
  *result = std::aligned_alloc(alignment, size);
  return 0;
}

char* ferry_support_strdup(const char* text) {
  const std::size_t size = std::strlen(text) + 1;
  return static_cast<char*>(std::memcpy(std::malloc(size), text, size));
}

/// Eigen's own guesses for a processor that does not tell. Only `GetAction`, which is 0, has results.
void ferry_support_eigen_cache_sizes(int action, long* first, long* second, long* third) {
  if (action != 0) return;
  *first = 32L << 10;
  *second = 256L << 10;
  *third = 2L << 20;
}

} // extern "C"
