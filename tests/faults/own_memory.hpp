// Makes a CPU's driver look like that of a GPU with memory of its own, and punishes code that takes it for less:
//
// - New memory holds garbage, and so does shared virtual memory once it is freed.
// - No buffer can wrap the host's memory, and no host pointer can be a kernel's argument.
// - The host faults if it touches shared virtual memory while the device is idle.
// - A launch fails if freed memory is on its kernel's list of shared pointers.
// - A kernel faults if it runs well past the end of shared virtual memory.
//
// Kernels still run in the host's address space, so one that follows a host address without translating it reads the
// host's bytes.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <cstring>

enum class shared_memory { none, coarse };

/// Replaces entries of `calls`. The new ones pass their work on to the old.
void imitate_own_memory(cl_icd_dispatch& calls, shared_memory kind);

/// Answers a clGet...Info call with the bytes of `value`.
template <class T> cl_int answer_with(const T& value, std::size_t room, void* to, std::size_t* size) {
  if (to && room < sizeof value) return CL_INVALID_VALUE;
  if (to) std::memcpy(to, &value, sizeof value);
  if (size) *size = sizeof value;
  return CL_SUCCESS;
}
