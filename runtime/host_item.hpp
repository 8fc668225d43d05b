// The device primitives as the host device runs them. There, each group is a piece of the launch of its own.
#pragma once

#include <ferry/runtime/abi/primitives.hpp>
#include <ferry/runtime/config.hpp>

namespace ferry::detail {

class host_thread;

struct host_item {
  host_thread* thread = nullptr; ///< Null outside kernels.
  std::size_t launch[launch_untested + 1]{};
  unsigned local_id[3]{}, local_size[3]{1, 1, 1}, rank = 0;
};
[[gnu::visibility("default")]] inline constinit thread_local host_item this_item;

[[noreturn]] FERRY_API void throw_error(const char* message);
FERRY_API void host_barrier();
FERRY_API void host_poll();
/// The group's array of that name. With `alternates`, calls take turns between two arrays.
FERRY_API void* host_group_array(const void* name, std::size_t size, std::size_t alignment, bool alternates);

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
