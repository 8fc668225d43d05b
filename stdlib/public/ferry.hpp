// Ferry: runs ordinary C++ lambdas on OpenCL devices.
#pragma once

#include <ferry/atomic.hpp>
#include <ferry/buffer.hpp>
#include <ferry/grid.hpp>
#include <ferry/group.hpp>
#include <ferry/item.hpp>
#include <ferry/managed.hpp>
#include <ferry/parallel_for.hpp>
#include <ferry/reduce.hpp>
#include <ferry/specialised.hpp>
#include <ferry/stdlib/mutex.hpp>
#include <ferry/stdlib/repeat.hpp>
#include <ferry/stdlib/task_pool.hpp>
#include <ferry/stdlib/worklist.hpp>

#ifdef FERRY_DETAIL_INLINE_RUNTIME
#include <ferry/runtime/runtime.hpp>
#endif
#if defined(FERRY_MANAGED) && defined(FERRY_DETAIL_SOURCE_ONLY) && !defined(FERRY_HOST_ONLY)
#include <ferry/runtime/package/start.hpp>
#endif
