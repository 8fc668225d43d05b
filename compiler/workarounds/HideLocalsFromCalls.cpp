// Driver: PoCL 3.1.
// Bug:    Its optimiser puts a local variable's constant address into the
//         functions that it is passed to. A later pass gives each group its own
//         variable, but only in the kernel, so the two use different memory.
// Cure:   In a kernel with calls, such an address has a zero added that the
//         optimiser cannot see.

#include "workarounds/Workarounds.h"

using namespace llvm;
using namespace ferry;

StringRef ferry::offsetOfLocalVariables(const Kernel &K) {
  // Every launch has three dimensions.
  return K.functions().size() > 1 ? " + (get_work_dim() - 3)" : "";
}
