// Makes a driver answer as those of devices that the tests cannot have. These words of LAYER_IMITATES choose:
//
//   weak-order    atomics order memory only within a group
//   rocm          AMD's platform: groups of over 256 items only for a kernel that requires them
//   rusticl       Mesa's platform, on a real GPU
//   version-2.1   SPIR-V without specialisation constants
//   no-fma        no fused multiply-add
//   wide-lanes    sub-groups of 128 items
//   skips-kernels a launch does nothing
//   exits         a launch ends the process, with status 0
//
// These are for a driver with two devices. The first has the more compute units, and:
//
//   first-is-old         only OpenCL 1.1
//   first-is-broken      fails a query
//   first-is-integrated  the host's memory
//
// Whatever the words, a program of OpenCL C may have at most eight variables in constant memory.
#pragma once

#include "own_memory.hpp"

bool imitates(const char* word);

/// Replaces entries of `calls`. The new ones pass their work on to the old.
void imitate_other_devices(cl_icd_dispatch& calls);
