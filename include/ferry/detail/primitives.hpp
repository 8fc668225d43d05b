// The device primitives, with the bodies that they have on the host. In a kernel, the compiler replaces each call.
#pragma once

#include <ferry/runtime/api/api.hpp>

namespace ferry::detail {

#define FERRY_DEFINE_PRIMITIVE(name, effect, result, parameters, value)                                                \
  inline result ferry_device_##name parameters { return value; }
extern "C" {
FERRY_PRIMITIVES(FERRY_DEFINE_PRIMITIVE)

/// The compiler replaces each call by the address of the kernel's image.
[[gnu::error("Ferry's compiler plugin did not run. Compile with Clang and -fplugin=PREFIX/lib/libferry-plugin.so, "
             "and without -save-temps; or define FERRY_HOST_ONLY to run kernels on the host alone")]]
const kernel_image* ferry_describe_kernel(void (*entry)(void*), unsigned kind, unsigned dimensions) noexcept;
}
#undef FERRY_DEFINE_PRIMITIVE

} // namespace ferry::detail
