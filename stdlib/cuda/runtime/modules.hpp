// The kernels and variables that the program's files have registered, and their addresses on each device.
#pragma once

#include "context.hpp"

namespace ferry::detail::cuda {

struct loaded_module;

struct found_kernel {
  const loaded_module* module;
  const cuda_kernel* code;
};

/// `stub` is the kernel's address in the host's code.
found_kernel find_kernel(const void* stub);

/// It is made at the first call, with the variables that it uses.
bound_kernel& bind(context& own, const found_kernel& kernel);

/// The device's bytes of the variable that the host knows by this address.
interval find_variable(context& own, const void* shadow);

} // namespace ferry::detail::cuda
