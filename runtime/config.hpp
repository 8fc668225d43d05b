#pragma once

// The runtime is compiled into each file that includes it, unless FERRY_PREBUILT says that libferry has it.
#ifdef FERRY_PREBUILT
#define FERRY_API
#else
#define FERRY_API inline
#endif

namespace ferry::detail {
struct device_state;
struct queue_state;
struct allocation;
struct access;
} // namespace ferry::detail
