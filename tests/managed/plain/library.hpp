// A library that is built without Ferry. The tests link one copy of it, and load another.
#pragma once

#include <csignal>
#include <sys/types.h>

extern "C" {

ssize_t plain_read(int file, void* data, size_t size);
/// Through a pointer among its variables, as SQLite calls the system.
ssize_t plain_write(int file, const void* data, size_t size);
/// Adds them up in a thread that blocks all signals.
unsigned plain_sum(const unsigned char* bytes, size_t size);
/// Installs a handler of SIGSEGV that counts, and then calls the one that it found, as crash reporters do.
void plain_count_faults(volatile int* count);
}
