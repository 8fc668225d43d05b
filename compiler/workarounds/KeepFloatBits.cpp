// Driver: NVIDIA's, version 580.
// Bug:    Its `fabs` changes the other bits of a NaN. LLVM makes `fabs` of
//         integer code that clears a float's sign, where every bit counts.
// Cure:   An attribute tells LLVM to keep work on bits in integers.

#include "workarounds/Workarounds.h"

using namespace llvm;
using namespace ferry;

void ferry::keepFloatBits(Kernel &, Function &F) {
  F.addFnAttr(Attribute::NoImplicitFloat);
}
