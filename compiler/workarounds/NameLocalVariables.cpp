// Driver: PoCL 7.1, from SPIR-V.
// Bug:    It gives each group its own copy of a local variable only if the
//         variable's name starts with the kernel's.
// Cure:   Every local variable gets such a name.

#include "workarounds/Workarounds.h"

using namespace llvm;
using namespace ferry;

void ferry::nameLocalVariables(Kernel &K) {
  for (GlobalVariable &G : K.M->globals())
    if (G.getAddressSpace() == LocalSpace)
      G.setName(Twine(rt::entry_point_name) + ".local");
}
