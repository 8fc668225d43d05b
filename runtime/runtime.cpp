// libferry: the runtime compiled once, for programs that define FERRY_PREBUILT.
#include <ferry/runtime/runtime.hpp>
