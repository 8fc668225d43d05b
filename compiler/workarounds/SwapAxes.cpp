// Driver: PoCL 7.1.
// Bug:    Where a barrier is conditional, it runs a group's first item apart,
//         and then a loop over the rest of its row that has at least one
//         iteration. So in a group that is one item wide, the code after the
//         barrier runs twice.
// Cure:   The runtime swaps x with a wider axis, and builds the OpenCL C with
//         FERRY_WIDE_AXIS set to that axis; each query of an id or a size swaps
//         them back. FERRY_WIDE_AXIS is 0 if the group has one item, and then
//         the barriers go.

#include "workarounds/Workarounds.h"

using namespace llvm;
using namespace ferry;

StringRef ferry::axisMacros() {
  return R"(#if defined(FERRY_WIDE_AXIS)
#define FERRY_AXIS(n) (n == 0 ? FERRY_WIDE_AXIS : n == FERRY_WIDE_AXIS ? 0 : n)
#define FERRY_ALONE (FERRY_WIDE_AXIS == 0)
#else
#define FERRY_AXIS(n) n
#define FERRY_ALONE 0
#endif
)";
}
