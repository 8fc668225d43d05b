// What the programs of this folder share. Only cases.cpp includes Ferry, which keeps them quick to build.
#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <sys/syscall.h>
#include <unistd.h>

/// Four chunks.
inline constexpr std::size_t cell_count = 65536;

/// The only kernel. It captures the raw pointer.
void add_one(int* cells, std::size_t count);

/// `array` has `cell_count` zeros, from the caller's `malloc`. Returns the exit status.
extern "C" int run_case(const char* name, int* array);

/// It asks by a system call that nothing intercepts.
inline bool is_protected(const void* address) { return syscall(SYS_access, address, F_OK) != 0 && errno == EFAULT; }

#define CHECK(condition) check(condition, #condition, __LINE__)
inline void check(bool holds, const char* condition, int line) {
  if (holds) return;
  std::printf("line %d: %s is false\n", line, condition);
  std::exit(1);
}
