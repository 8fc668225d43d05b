// Driver: Intel's CPU driver 2026.
// Bug:    Its vectoriser crashes on a private pointer that may be null.
// Cure:   Such a pointer is never followed, and a kernel compares the addresses
//         that resolvePointers() makes up instead. So the address of any
//         variable can take its place.

#include "workarounds/Workarounds.h"

using namespace llvm;
using namespace ferry;

void ferry::avoidNullPrivatePointers(Kernel &, Function &F) {
  Value *Variable = dyn_cast<AllocaInst>(startOf(F));
  for (Argument &Arg : F.args())
    if (!Variable && Arg.getType() == PointerType::getUnqual(F.getContext()))
      Variable = &Arg;
  if (!Variable)
    return;
  for (Instruction &I : instructions(F))
    for (Use &U : I.operands())
      if (isa<ConstantPointerNull, UndefValue>(U) &&
          U->getType() == Variable->getType() && !isa<ICmpInst>(I))
        U.set(Variable);
}
