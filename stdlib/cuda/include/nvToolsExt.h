// Marks for NVIDIA's profilers. As when none is attached, they do nothing.
#pragma once

#include <stdint.h>

#define NVTX_NO_PUSH_POP_TRACKING (-2)

typedef uint64_t nvtxRangeId_t;

static inline void nvtxMarkA(const char* text) { (void)text; }
static inline int nvtxRangePushA(const char* text) {
  (void)text;
  return NVTX_NO_PUSH_POP_TRACKING;
}
static inline int nvtxRangePop(void) { return NVTX_NO_PUSH_POP_TRACKING; }
static inline nvtxRangeId_t nvtxRangeStartA(const char* text) {
  (void)text;
  return 0;
}
static inline void nvtxRangeEnd(nvtxRangeId_t range) { (void)range; }

#define nvtxMark nvtxMarkA
#define nvtxRangePush nvtxRangePushA
#define nvtxRangeStart nvtxRangeStartA
