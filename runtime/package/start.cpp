// Compiled once, for the programs that libferry suits. Others get it from <ferry/ferry.hpp>.
#define FERRY_FROM_SOURCE
#include <ferry/runtime/package/start.hpp>
